models:
  - name: curves
    description: "A row per system, task, curve, class and point. Long curves are thinned to 200 points; metrics use them all."
    columns:
      - {name: system, description: "{{ doc('system') }}"}
      - {name: task, description: "{{ doc('task') }}"}
      - {name: curve, description: "`roc`, `precision_recall`, `reliability` or `risk_coverage`."}
      - {name: label, description: "The class, or `all`."}
      - {name: point, description: "The point's place along the curve."}
      - {name: threshold, description: "The least score or confidence that is accepted, or a reliability bin's upper edge."}
      - {name: x, description: "By curve: the false-positive rate, recall, mean confidence or share answered."}
      - {name: y, description: "By curve: recall, precision, accuracy or the error rate among those answered."}
      - {name: n_items, description: "The items at or above the threshold, or in the bin."}
      - {name: run_id, description: "{{ doc('run_id') }}"}
