sources:
  - name: landing
    tables:
      - name: recovery
        description: Each run's strict failures that held the right answer.
      - name: failures
        description: Each run's failures by class and cause.
      - name: agreement
        description: Each judge version against people's labels.
      - name: audits
        description: Each audited run's corrected score.
      - name: bridges
        description: Each run under its earlier judge versions.
      - name: judge_calls
        description: What the judge model was paid.
      - name: stored_labels
        description: People's labels.

  - name: files
    tables:
      - name: flips
        description: The trials on which two judge versions differ.
