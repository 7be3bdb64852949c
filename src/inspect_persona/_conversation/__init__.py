"""Playing a conversation: a bot, a partner and turns. It knows nothing of questionnaires."""
