models:
  - name: judge_agreement
    description: "A row per task, judge version and sample: how the judge's verdicts compare with people's labels."
    data_tests:
      - has_key: {name: judge_agreement_has_its_key, arguments: {columns: [task, judge_version, sample]}}
    columns:
      - {name: task, description: "{{ doc('task') }}"}
      - {name: judge_version, description: "{{ doc('judge_version') }}"}
      - {name: sample, description: "`audit` for the random sample, whose rates hold for the task. `regression` for all labels, which lean to hard cases."}
      - {name: is_current, description: "Whether a published run is scored by this version."}
      - {name: n_labels, description: "The labelled outputs that this version judged."}
      - {name: agreement, description: "The share on which judge and person agree."}
      - {name: agreement_ci_low, description: "{{ doc('ci_low') }}"}
      - {name: agreement_ci_high, description: "{{ doc('ci_high') }}"}
      - {name: n_wrong, description: "The outputs that people labelled wrong."}
      - {name: false_accept_rate, description: "The share of those that the judge accepted."}
      - {name: false_accept_ci_low, description: "{{ doc('ci_low') }}"}
      - {name: false_accept_ci_high, description: "{{ doc('ci_high') }}"}
      - {name: n_right, description: "The outputs that people labelled right."}
      - {name: false_reject_rate, description: "The share of those that the judge rejected."}
      - {name: false_reject_ci_low, description: "{{ doc('ci_low') }}"}
      - {name: false_reject_ci_high, description: "{{ doc('ci_high') }}"}
