# Each file by its repository, commit and path.
downloads:
  mpi_120:
    github: [jianggy/MPI, 0f44b56223d4a4308fdf69276a69d7ae053478c5, inventories/mpi_120.csv]
    sha256: f20e591fc97779872a41c55c35bc8809e90b99d63312c0cc47420460157e63a8
  ipip_neo_300:
    github: [automoto/big-five-data, 39e836104429a443d725690fd5c84d7cbf4bb317, trait_scoring_keys.csv]
    sha256: 6103416e7c1e00d44bb96f73e7acc8d43c74c2207e3cc18410a57438bab029d1
  bfi_44:
    github: [guiem/personality-tests, 23325c7659839d5432e874a6cdd69b859c7728a1, bfi.json]
    sha256: 9b0306ecee21fb96eda88d3247ac960a7957ff7e44f0ca1a640398d9965b924a

# Known by their items' checksum, so that a copy saved in another form keeps its norms and an edited
# one loses them.
items:
  mpi_120: c388157aec3719052d9a9ddedc8ad4fcd72f2f6d5ee5fbcd5bd547429356836b
  ipip_neo_300: 58409f7bb2860c68dc842f2d12469a045e94b633bea31bc62f167f750b7efdd8

# The IPIP-NEO's items cycle through the traits, and through each trait's facets in this order.
facets:
  neuroticism: [anxiety, anger, depression, self-consciousness, immoderation, vulnerability]
  extraversion: [friendliness, gregariousness, assertiveness, activity level, excitement-seeking, cheerfulness]
  openness: [imagination, artistic interests, emotionality, adventurousness, intellect, liberalism]
  agreeableness: [trust, morality, altruism, cooperation, modesty, sympathy]
  conscientiousness: [self-efficacy, orderliness, dutifulness, achievement-striving, self-discipline, cautiousness]
