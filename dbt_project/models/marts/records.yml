sources:
  - name: records
    schema: main
    description: Tables that are published from the store, beside the marts. A gate renews them without a dbt run.
    tables:
      - name: decisions
        description: "A row per decision of a gate, from the append-only record."
        columns:
          - {name: sequence, description: "Its place in the record."}
          - {name: decision_id, description: "A hash of the entry and of all before it."}
          - {name: decided_at, description: "When it was made, in UTC."}
          - {name: gate, description: "The gate's name."}
          - {name: gate_version, description: "The gate's version."}
          - {name: scope, description: "{{ doc('scope') }}"}
          - {name: name, description: "{{ doc('name') }}"}
          - {name: candidate, description: "{{ doc('candidate') }}"}
          - {name: baseline, description: "The baseline at the time, configured or promoted."}
          - {name: verdict, description: "`pass`, `fail`, `inconclusive` or `invalid`."}
          - {name: summary, description: "The rule that decided it, with its evidence."}
          - {name: metric, description: "{{ doc('metric') }}"}
          - {name: delta, description: "Candidate less baseline, or less the anchor where there is no baseline."}
          - {name: ci_low, description: "{{ doc('ci_low') }}"}
          - {name: ci_high, description: "{{ doc('ci_high') }}"}
          - {name: margin, description: "The loss allowed."}
          - {name: is_rate, description: "{{ doc('is_rate') }}"}
          - {name: higher_is_better, description: "{{ doc('higher_is_better') }}"}
          - {name: n_pairs, description: "{{ doc('n_pairs') }}"}
          - {name: more_items, description: "About how many more items would settle an inconclusive margin."}
          - {name: is_automatic, description: "Whether a build made it, rather than the `gate` command."}
          - {name: is_latest, description: "Whether it is the gate's last decision on this candidate."}
          - {name: is_promoted, description: "Whether the candidate was made the baseline on it."}
          - {name: overridden_by, description: "Who overrode it."}
          - {name: override_reason, description: "Why it was overridden."}
          - {name: verdict_now, description: "What the same terms make of the same runs today. NULL if it was invalid, or a run was since redone or removed."}
          - {name: is_flagged, description: "Whether `verdict_now` differs, as it may after a judge or dataset changes."}
          - {name: inputs_hash, description: "A hash of the gate's terms and of `inputs`."}
          - {name: inputs, description: "Each run that was used, with its role, id and hashes."}
          - {name: card, description: "The HTML report card, below `reports/`. The `.md` and `.json` lie beside it."}
      - name: decision_rules
        description: "A row per decision and rule, or per reason for which the decision is invalid."
        columns:
          - {name: decision_id, description: "The decision."}
          - {name: position, description: "The rule's place in the decision."}
          - {name: rule, description: "`margin`, `anchor`, `floor`, `budget`, `limit` or `coverage`; or the precondition `frozen`, `fresh`, `runs`, `comparable` or `held out`."}
          - {name: subject, description: "The system, slice or quantity that it is about."}
          - {name: verdict, description: "`pass`, `fail`, `inconclusive` or `invalid`."}
          - {name: value, description: "What was measured."}
          - {name: threshold, description: "What it was held against."}
          - {name: evidence, description: "Both in words, with what to do next."}
