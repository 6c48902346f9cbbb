sources:
  - name: diagnosis
    schema: main
    description: Worked out from the marts as they are published, with no dbt model.
    tables:
      - name: diagnoses
        description: "A row per pair and suite: those that `diagnose` was asked for, and the latest candidate that is behind each baseline."
        columns:
          - {name: baseline, description: "The system that is compared with."}
          - {name: candidate, description: "The system whose loss is explained."}
          - {name: suite, description: "{{ doc('suite') }}"}
          - {name: verdict, description: "`no_inversion`, `noise`, `harness_coupling`, `contamination`, `weight_mismatch` or `real_regression`."}
          - {name: explanation, description: "The evidence for the verdict."}
          - {name: baseline_value, description: "The baseline's value on the items that both have."}
          - {name: candidate_value, description: "The candidate's value on them."}
          - {name: delta, description: "Candidate less baseline."}
          - {name: ci_low, description: "{{ doc('ci_low') }}"}
          - {name: ci_high, description: "{{ doc('ci_high') }}"}
          - {name: ci_method, description: "{{ doc('ci_method') }}"}
          - {name: n_pairs, description: "The items that both have."}
          - {name: weight_to_flip, description: "The least share of the suite's weight that must move between members for the two to tie. NULL if no weights can."}
          - {name: spread, description: "For each system, the standard deviation of its suite score between seeds and between reruns, with the share of the weight that has repeats."}
          - {name: caveats, description: "What else differs between the two systems' runs."}
          - {name: position, description: "1 for the pair that was asked for last."}
      - name: diagnosis_causes
        description: "A row per diagnosis and cause."
        columns:
          - {name: baseline, description: "The system that is compared with."}
          - {name: candidate, description: "The system whose loss is explained."}
          - {name: suite, description: "{{ doc('suite') }}"}
          - {name: cause, description: "One of the five verdicts that explain a loss."}
          - {name: position, description: "The order in which the causes are tried."}
          - {name: outcome, description: "`supported`, `partial`, `ruled_out`, `inconclusive`, `untested` or `not_applicable`."}
          - {name: evidence, description: "What speaks for or against the cause."}
          - {name: next_run, description: "The run that would settle it."}
          - {name: tests, description: "For each other setup, set of twins or set of heavy members: the difference that remains, and the difference of differences, with intervals."}
      - name: diagnosis_members
        description: "A row per diagnosis and member of its suite."
        columns:
          - {name: baseline, description: "The system that is compared with."}
          - {name: candidate, description: "The system whose loss is explained."}
          - {name: suite, description: "{{ doc('suite') }}"}
          - {name: member, description: "The task or slice."}
          - {name: task, description: "{{ doc('task') }}"}
          - {name: weight, description: "Its share of the suite."}
          - {name: baseline_value, description: "The baseline's value on the items that both have."}
          - {name: candidate_value, description: "The candidate's value on them."}
          - {name: delta, description: "Candidate less baseline."}
          - {name: ci_low, description: "{{ doc('ci_low') }}"}
          - {name: ci_high, description: "{{ doc('ci_high') }}"}
          - {name: ci_method, description: "{{ doc('ci_method') }}"}
          - {name: n_pairs, description: "The items that both have."}
          - {name: p_adjusted, description: "Of a test that `delta` is zero, by Holm's method over the members."}
          - {name: contribution, description: "`weight` times `delta`. They sum to the suite's difference."}
          - {name: flipping_weight, description: "Its weight among the nearest weights at which the two systems tie."}
      - name: diagnosis_failures
        description: "A row per diagnosis and class of failure."
        columns:
          - {name: baseline, description: "The system that is compared with."}
          - {name: candidate, description: "The system whose loss is explained."}
          - {name: suite, description: "{{ doc('suite') }}"}
          - {name: failure_class, description: "The judge's class, or else the status."}
          - {name: baseline_share, description: "The baseline's share of trials that failed so, by the suite's weights."}
          - {name: candidate_share, description: "The candidate's."}
          - {name: delta, description: "Candidate less baseline, paired by item."}
          - {name: ci_low, description: "{{ doc('ci_low') }}"}
          - {name: ci_high, description: "{{ doc('ci_high') }}"}
          - {name: p_adjusted, description: "By Holm's method over the classes."}
      - name: ablations
        description: "A row per system and task, for the models that ran the task in more than one setup."
        columns:
          - {name: system, description: "{{ doc('system') }}"}
          - {name: task, description: "{{ doc('task') }}"}
          - {name: capability, description: "What the task measures, from the config."}
          - {name: model, description: "The model that the systems share."}
          - {name: step, description: "Its training step."}
          - {name: harness, description: "The system's label, else the log's harness and version."}
          - {name: budget, description: "The system's label, else the log's budget."}
          - {name: scorer, description: "The system's label, else the logged metric or the judge."}
          - {name: prompt, description: "What the log says of prompt, shots and sampling."}
          - {name: metric, description: "{{ doc('metric') }}"}
          - {name: is_rate, description: "{{ doc('is_rate') }}"}
          - {name: value, description: "{{ doc('value') }}"}
          - {name: ci_low, description: "{{ doc('ci_low') }}"}
          - {name: ci_high, description: "{{ doc('ci_high') }}"}
          - {name: ci_method, description: "{{ doc('ci_method') }}"}
          - {name: versus, description: "The earlier system of this model whose setup differs least. NULL for the first."}
          - {name: changed, description: "The factors in which the two differ."}
          - {name: delta, description: "This system less `versus`, paired by item."}
          - {name: delta_low, description: "{{ doc('ci_low') }}"}
          - {name: delta_high, description: "{{ doc('ci_high') }}"}
          - {name: p_value, description: "Of a two-sided test that `delta` is zero."}
          - {name: n_pairs, description: "The items that both have."}
      - name: twin_gaps
        description: "A row per system and twin. A gap shows contamination or distribution shift; scores cannot tell which."
        columns:
          - {name: system, description: "{{ doc('system') }}"}
          - {name: task, description: "{{ doc('task') }}"}
          - {name: twin, description: "The twin of `task`."}
          - {name: exposure, description: "`private`, which is unpaired, or `perturbed`, which is paired by the original item."}
          - {name: metric, description: "{{ doc('metric') }}"}
          - {name: is_rate, description: "{{ doc('is_rate') }}"}
          - {name: public_value, description: "The value on the public task. Beside a perturbed twin, on the items that have a variant."}
          - {name: twin_value, description: "The value on the twin. An original's variants are averaged first."}
          - {name: gap, description: "Public less twin."}
          - {name: ci_low, description: "{{ doc('ci_low') }}"}
          - {name: ci_high, description: "{{ doc('ci_high') }}"}
          - {name: ci_method, description: "{{ doc('ci_method') }}"}
          - {name: p_value, description: "Of a two-sided test that the gap is zero."}
          - {name: relative_gap, description: "The gap as a share of `public_value`."}
          - {name: n_public_items, description: "The items behind `public_value`."}
          - {name: n_twin_items, description: "The items behind `twin_value`."}
          - {name: is_comparable, description: "Whether both runs have their task's one basis."}
      - name: twin_rankings
        description: "A row per twin that at least three ranked systems ran."
        columns:
          - {name: task, description: "{{ doc('task') }}"}
          - {name: twin, description: "The twin of `task`."}
          - {name: n_systems, description: "The systems ranked on both."}
          - {name: kendall_tau, description: "Kendall's tau-b between the two rankings: 1 where they agree."}
          - {name: n_pairs, description: "The pairs of systems."}
          - {name: n_swapped_pairs, description: "The pairs that the two tasks order differently."}
      - name: cutoff_gaps
        description: "A row per system with a `training_cutoff` and task with `dated_by`."
        columns:
          - {name: system, description: "{{ doc('system') }}"}
          - {name: task, description: "{{ doc('task') }}"}
          - {name: metric, description: "{{ doc('metric') }}"}
          - {name: is_rate, description: "{{ doc('is_rate') }}"}
          - {name: training_cutoff, description: "The last day of the system's training data."}
          - {name: before_value, description: "The value on the items dated up to that day."}
          - {name: after_value, description: "The value on the later items."}
          - {name: gap, description: "Before less after. NULL where one side has no items."}
          - {name: ci_low, description: "{{ doc('ci_low') }}"}
          - {name: ci_high, description: "{{ doc('ci_high') }}"}
          - {name: ci_method, description: "{{ doc('ci_method') }}"}
          - {name: p_value, description: "Of a two-sided test that the gap is zero."}
          - {name: n_before, description: "The items dated up to that day."}
          - {name: n_after, description: "The later items."}

  - name: compounds
    schema: main
    description: Worked out from the runs' calls and outputs, with no dbt model.
    tables:
      - name: calls
        description: "A row per call to a model under a trial of a published run."
        columns:
          - {name: run_id, description: "{{ doc('run_id') }}"}
          - {name: system, description: "{{ doc('system') }}"}
          - {name: task, description: "{{ doc('task') }}"}
          - {name: item_id, description: "{{ doc('item_id') }}"}
          - {name: trial, description: "{{ doc('trial') }}"}
          - {name: position, description: "The call's place in its trial, from 1."}
          - {name: attempt, description: "The attempt that it belongs to, from 1."}
          - {name: model, description: "The model that was called."}
          - {name: role, description: "What it was called for, or `main`."}
          - {name: is_correct, description: "Whether the log says that the attempt was right."}
          - {name: input_tokens, description: "{{ doc('input_tokens') }}"}
          - {name: cached_tokens, description: "{{ doc('cached_tokens') }}"}
          - {name: output_tokens, description: "{{ doc('output_tokens') }}"}
          - {name: reasoning_tokens, description: "{{ doc('reasoning_tokens') }}"}
          - {name: api_calls, description: "1, unless the log gives only a model's total."}
          - {name: latency_s, description: "The call's seconds."}
          - {name: cost_usd, description: "What the log states, else its usage at its own model's price."}
      - name: compound_costs
        description: "A row per run that has calls. A figure that needs something unknown is NULL."
        columns:
          - {name: system, description: "{{ doc('system') }}"}
          - {name: task, description: "{{ doc('task') }}"}
          - {name: n_executed, description: "The trials that are neither `infra` nor `missing`."}
          - {name: n_without_calls, description: "Those among them that list no calls."}
          - {name: n_successes, description: "Those that succeeded."}
          - {name: calls_per_trial, description: "Calls to a model, on average."}
          - {name: cost_per_item_usd, description: "The mean cost of one trial of an item."}
          - {name: cost_per_success_usd, description: "The cost of all executed trials over the successes."}
          - {name: goodput_tokens_per_s, description: "Output tokens of successful trials over the seconds of all executed ones."}
          - {name: n_retried, description: "Trials with more than one attempt."}
          - {name: n_retried_successes, description: "Those among them that succeeded."}
          - {name: n_first_failures, description: "Trials whose first attempt was wrong."}
          - {name: n_recovered, description: "Those among them that succeeded in the end."}
          - {name: n_spoiled, description: "Trials whose first attempt was right and that failed in the end."}
          - {name: retry_cost_usd, description: "The cost of all attempts after the first."}
          - {name: recovered_cost_usd, description: "The part of it that was spent on recovered trials."}
          - {name: cost_per_recovery_usd, description: "`retry_cost_usd` over `n_recovered`."}
      - name: compound_tokens
        description: "A row per run, model and role: sums over the calls of executed trials."
        columns:
          - {name: system, description: "{{ doc('system') }}"}
          - {name: task, description: "{{ doc('task') }}"}
          - {name: model, description: "The model that was called."}
          - {name: role, description: "What it was called for, or `main`."}
          - {name: n_calls, description: "{{ doc('api_calls') }}"}
          - {name: input_tokens, description: "{{ doc('input_tokens') }}"}
          - {name: cached_tokens, description: "{{ doc('cached_tokens') }}"}
          - {name: output_tokens, description: "{{ doc('output_tokens') }}"}
          - {name: reasoning_tokens, description: "{{ doc('reasoning_tokens') }}"}
          - {name: latency_s, description: "The calls' seconds."}
          - {name: cost_usd, description: "The calls' cost in US dollars."}
          - {name: cost_share, description: "Its share of the cost of all the run's calls."}
      - name: compound_attempts
        description: "A row per run and limit on attempts: the run as if it had been stopped there."
        columns:
          - {name: system, description: "{{ doc('system') }}"}
          - {name: task, description: "{{ doc('task') }}"}
          - {name: attempts, description: "The limit."}
          - {name: n_reached, description: "The trials that made this attempt."}
          - {name: accuracy, description: "The share of assigned trials whose latest answer is right by then. NULL if an attempt lacks `is_correct`."}
          - {name: ci_low, description: "{{ doc('ci_low') }}"}
          - {name: ci_high, description: "{{ doc('ci_high') }}"}
          - {name: solved_share, description: "The share that had ended in success by then. It needs no `is_correct`."}
          - {name: cost_per_item_usd, description: "The mean cost of one trial's calls up to there."}
      - name: simulated_compounds
        description: "A row per declared compound and task or suite, replayed from stored outputs. They enter no rank, frontier or gate."
        columns:
          - {name: compound, description: "Its name in the config."}
          - {name: scope, description: "{{ doc('scope') }}"}
          - {name: name, description: "{{ doc('name') }}"}
          - {name: rule, description: "What it does, in a sentence."}
          - {name: value, description: "Its `score`."}
          - {name: ci_low, description: "{{ doc('ci_low') }}"}
          - {name: ci_high, description: "{{ doc('ci_high') }}"}
          - {name: ci_method, description: "{{ doc('ci_method') }}"}
          - {name: n_items, description: "{{ doc('n_items') }}"}
          - {name: coverage, description: "The share of replays that drew no `infra` or `missing` trial."}
          - {name: cost_usd, description: "The summed cost of the trials that it called, as the frontier's axis measures cost."}
          - {name: latency_s, description: "Its latency, likewise. Stages add up; a parallel vote waits for its slowest call."}
          - {name: escalated_share, description: "The share of replays that went past the first stage."}
          - {name: tied_share, description: "The share whose vote was tied, and went to the first listed."}
          - {name: min_confidence, description: "The threshold, given or tuned. NULL for a suite whose tasks were tuned to different ones."}
          - {name: n_validation_items, description: "The items that tuned it. They are left out of every other figure."}
          - {name: best_member, description: "Its best system on the same items."}
          - {name: best_member_value, description: "That system's score there."}
          - {name: delta, description: "The compound less `best_member`, paired by item."}
          - {name: delta_low, description: "{{ doc('ci_low') }}"}
          - {name: delta_high, description: "{{ doc('ci_high') }}"}
          - {name: oracle_value, description: "The score of choosing among the same trials with the reference in hand. It is a bound, not a system."}
          - {name: oracle_ci_low, description: "{{ doc('ci_low') }}"}
          - {name: oracle_ci_high, description: "{{ doc('ci_high') }}"}
