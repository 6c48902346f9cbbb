models:
  - name: dataset_items
    description: "A row per item in the `dataset` of a task that has a published run."
    columns:
      - {name: task, description: "{{ doc('task') }}"}
      - {name: item_id, description: "{{ doc('item_id') }}"}
      - {name: input, description: "{{ doc('input') }}"}
      - {name: reference, description: "{{ doc('reference') }}"}
      - {name: choices, description: "{{ doc('choices') }}"}
      - {name: answer_type, description: "{{ doc('answer_type') }}"}
      - {name: split, description: "{{ doc('split') }}"}
      - {name: tags, description: "{{ doc('tags') }}"}
