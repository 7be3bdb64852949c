partner_opening: (Begin the conversation.)
reply_again: Please reply to my last message.
