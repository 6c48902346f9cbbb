models:
  - name: int_slice_tallies
    description: "A row per run and slice, with its trials counted by status."
    columns:
      - {name: judged_key, description: "{{ doc('judged_key') }}"}
      - {name: slice_key, description: "{{ doc('slice_key') }}"}
      - {name: slice_value, description: "{{ doc('slice_value') }}"}
      - {name: n_trials, description: "The assigned trials. The seven statuses sum to it."}
      - {name: n_distinct_trials, description: "Distinct pairs of item and trial."}
      - {name: n_unsound_scores, description: "Scores outside 0 to 1, and successes below 1."}
      - {name: n_success, description: "Trials whose status is `success`."}
      - {name: n_wrong, description: "Trials whose status is `wrong`."}
      - {name: n_refusal, description: "Trials whose status is `refusal`."}
      - {name: n_invalid, description: "Trials whose status is `invalid`."}
      - {name: n_timeout, description: "Trials whose status is `timeout`."}
      - {name: n_infra, description: "Trials whose status is `infra`."}
      - {name: n_missing, description: "Trials whose status is `missing`."}
      - {name: n_unresolved, description: "`wrong` trials that no stage of the judge settled."}
      - {name: n_truncated, description: "Trials whose output was cut off at the token limit."}
      - {name: coverage, description: "{{ doc('coverage') }}"}
