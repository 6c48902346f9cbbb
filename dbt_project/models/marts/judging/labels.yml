models:
  - name: labels
    description: "A row per label ever imported. A later one on the same output and reference replaces an earlier one."
    data_tests:
      - has_key: {name: labels_has_its_key, arguments: {columns: [label_id]}}
    columns:
      - {name: label_id, description: "Its place in the order of import."}
      - {name: task, description: "{{ doc('task') }}"}
      - {name: item_id, description: "{{ doc('item_id') }}"}
      - {name: output_hash, description: "Identifies the output's text."}
      - {name: verdict, description: "`right`, `wrong`, `refusal`, `invalid`, or `clear` to withdraw a label. NULL for a correction alone."}
      - {name: cause, description: "The cause of failure that the person gave."}
      - {name: corrected_reference, description: "The references that the person gave. An empty list withdraws a correction."}
      - {name: note, description: "The person's note."}
      - {name: author, description: "Who gave the label."}
      - {name: is_audit, description: "Whether it comes from a random audit sample."}
      - {name: labelled_at, description: "When it was imported, in UTC."}
