"""A gate for a build: did a new prompt or model shift a trait from its baseline?"""
