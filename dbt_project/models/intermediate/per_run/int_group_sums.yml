models:
  - name: int_group_sums
    description: "A row per run, weighted slice and axis, with sums over fixed groups of items. They give any two systems' covariance."
    columns:
      - {name: judged_key, description: "{{ doc('judged_key') }}"}
      - {name: slice_key, description: "{{ doc('slice_key') }}"}
      - {name: slice_value, description: "{{ doc('slice_value') }}"}
      - {name: axis, description: "`quality`, `cost` or `latency`."}
      - {name: groups, description: "The groups that hold an item."}
      - {name: totals, description: "Each group's part in the numerator."}
      - {name: weights, description: "Each group's part in the denominator."}
