models:
  - name: class_metrics
    description: "A row per system, task, class and metric, for tasks with classification, ranking or detection metrics."
    columns:
      - {name: system, description: "{{ doc('system') }}"}
      - {name: task, description: "{{ doc('task') }}"}
      - {name: label, description: "The class."}
      - {name: metric, description: "`precision`, `recall`, `f1`, `fpr`, `fnr`, `roc_auc`, `average_precision`, `ap`, `ap_50` or `ap_75`."}
      - {name: value, description: "{{ doc('value') }}"}
      - {name: ci_low, description: "{{ doc('ci_low') }}"}
      - {name: ci_high, description: "{{ doc('ci_high') }}"}
      - {name: ci_method, description: "{{ doc('ci_method') }}"}
      - {name: support, description: "The items that truly have the class, or its objects."}
      - {name: prevalence, description: "The share of items that have the class, which is the average precision of guessing."}
      - {name: run_id, description: "{{ doc('run_id') }}"}
