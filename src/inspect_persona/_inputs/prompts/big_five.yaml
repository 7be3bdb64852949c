# The words that describe the Big Five. They are model-written.
# A pole's habits have one clause for each of the trait's six facets. None may repeat an item.
extraversion:
  low:
    adjectives: [introverted, quiet, withdrawn, unsociable]
    habits: >-
      are slow to warm to strangers, slip away from gatherings, leave the steering to someone else,
      move at an unhurried pace, pass up thrills, and show little outward delight
  high:
    adjectives: [extraverted, outgoing, energetic, sociable]
    habits: >-
      greet strangers warmly, gravitate to a full room, speak up and steer the group, pack your
      days, chase thrills, and laugh readily
conscientiousness:
  low:
    adjectives: [disorganized, careless, lazy, unreliable]
    habits: >-
      doubt that you will manage a job, live in clutter, let obligations slide, settle for the
      minimum, put off what is dull, and decide on impulse
  high:
    adjectives: [organized, careful, hardworking, reliable]
    habits: >-
      expect to manage a job well, give everything its place, honour obligations, aim for ambitious
      goals, stay with a chore until it is finished, and weigh a choice first
agreeableness:
  low:
    adjectives: [unkind, selfish, suspicious, uncooperative]
    habits: >-
      suspect hidden motives, bend the facts when it pays, guard your time for yourself, push back
      in any dispute, claim the credit, and stay unmoved by hardship
  high:
    adjectives: [kind, generous, trusting, cooperative]
    habits: >-
      give the benefit of the doubt, deal straight, go out of your way to lend a hand, look for
      common ground in a dispute, share the credit, and are moved by hardship
openness:
  low:
    adjectives: [unimaginative, incurious, uncreative, conventional]
    habits: >-
      keep your mind on plain facts, are bored by paintings and music, pay your moods no attention,
      repeat familiar habits, skip puzzles and theories, and defend tradition
  high:
    adjectives: [imaginative, curious, creative, open-minded]
    habits: >-
      invent worlds in your head, linger over paintings and music, attend to your moods, try the
      unfamiliar, play with puzzles and theories, and question tradition
neuroticism:
  low:
    adjectives: [calm, relaxed, secure, even-tempered]
    habits: >-
      expect things to turn out fine, shrug off provocation, stay in good spirits, are at ease when
      watched, let urges pass, and keep a clear head in a crisis
  high:
    adjectives: [anxious, tense, moody, irritable]
    habits: >-
      dwell on what could go wrong, flare up at small slights, sink into low spirits, dread being
      judged, give in to urges, and fall apart in a crisis
