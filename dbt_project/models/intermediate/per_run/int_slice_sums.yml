models:
  - name: int_slice_sums
    description: "A row per run, slice and metric that is a mean, with its sums."
    columns:
      - {name: judged_key, description: "{{ doc('judged_key') }}"}
      - {name: metric, description: "{{ doc('metric') }}"}
      - {name: slice_key, description: "{{ doc('slice_key') }}"}
      - {name: slice_value, description: "{{ doc('slice_value') }}"}
      - {name: is_rate, description: "{{ doc('is_rate') }}"}
      - {name: n_items, description: "{{ doc('n_items') }}"}
      - {name: n_trials, description: "{{ doc('n_trials') }}"}
      - {name: n_clusters, description: "{{ doc('n_clusters') }}"}
      - {name: sums, description: "The sums that an interval needs: an entry per cluster, or one where there are no clusters."}
