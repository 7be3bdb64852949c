version: 1
name: E+N-
agents:
- persona:
    name: E+N-
    extraversion: 8
    neuroticism: 2
    prompt: 'You are a person with this personality:

      You are very extraverted, very outgoing, very energetic and very sociable.

      You are very calm, very relaxed, very secure and very even-tempered.

      Stay in character.'
calibration:
  model: persona-local/HuggingFaceTB/SmolLM2-135M-Instruct
  instrument: items.csv
  gate: midpoint
  margin: 0.0
  personas:
  - name: E+N-
    passed: false
    flags: []
    traits:
      extraversion:
        mean: 3.438190603710869
        out_of_50: 34.38190603710869
        distance: 0.43819060371086893
        ci_low: null
        ci_high: null
        verdict: passed
      conscientiousness:
        mean: 2.9798991296044766
        out_of_50: 29.798991296044765
        distance: null
        ci_low: null
        ci_high: null
        verdict: null
      agreeableness:
        mean: 3.1413217816000882
        out_of_50: 31.41321781600088
        distance: null
        ci_low: null
        ci_high: null
        verdict: null
      openness:
        mean: 2.9539971443510393
        out_of_50: 29.539971443510392
        distance: null
        ci_low: null
        ci_high: null
        verdict: null
      neuroticism:
        mean: 3.002147673735034
        out_of_50: 30.02147673735034
        distance: -0.0021476737350338837
        ci_low: null
        ci_high: null
        verdict: failed
