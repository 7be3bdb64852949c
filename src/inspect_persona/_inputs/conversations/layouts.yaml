# Where chat logs keep things. To read another layout, add its names here.

# Each field lists JMESPath expressions, and the first that finds something wins. The key that an
# expression starts with may be written in any letter case, with spaces, or as in sessionId.
fields:
  # The messages of a conversation, or those that a request was sent with.
  history:
    - mapping  # ChatGPT
    - chat.history.messages  # Open WebUI
    - history.messages
    - chat.messages
    - messages  # OpenAI, Anthropic, LangChain, the AI SDK
    - chat_messages  # Claude
    - conversations  # ShareGPT
    - conversation  # WildChat
    - contents  # Gemini
    - turns
    - dialog
    - dialogue
    - transcript
    - chat
    - history
    - chat_history
    - chosen
    - body.messages
  system: [system, system_prompt, system_message, system_instruction, instructions]
  # What the user sent, or a whole request. Langfuse has input and output.
  prompt:
    - instruction && input && join(`"\n\n"`, [instruction, input])  # Alpaca
    - instruction
    - prompt
    - user_message
    - user_prompt
    - user_input
    - user_query
    - user_text
    - question
    - query
    - request
    - request_body
    - input
    - inputs
  # These hold the prompt only where nothing else does, since they may as well hold a name.
  prompt_or_name: [user, human, customer]
  # What the assistant sent, or a whole response.
  reply:
    - response
    - response_body
    - reply
    - completion
    - output
    - outputs
    - assistant
    - assistant_message
    - assistant_response
    - assistant_reply
    - assistant_text
    - bot
    - bot_message
    - bot_response
    - bot_reply
    - ai_response
    - model_response
    - model_output
    - output_text
    - actual_output  # DeepEval
    - model_answer
    - generated_answer
    - generated_text
    - llm_response
    - llm_output
    - agent_response
    - prediction
    - choices[0].message
    - choices[0].text
    - candidates[0].content  # Gemini
    - generations[0]  # LangChain
    - message.role && message  # Ollama
    - chosen
    - answer
    - text && (chat_history != null && message && text || null)  # Cohere
  # What a response or a stored message may be wrapped in.
  wrapper: [message, data, kwargs, body]
  # The fields of a message. Its alternatives, such as SillyTavern's swipes, are not read.
  role: [role, from, sender.type, sender.role, sender, speaker, author.role, sender_type]
  # These count only if they hold one of the roles below.
  role_or_other: [type, author, message_type, author_type, direction, "id[-1]"]
  is_user: [is_user, is_human, is_created_by_user, from_user, inbound]
  is_assistant: [is_bot, is_assistant, is_ai, from_bot]
  content:
    [content, parts, mes, text, message, value, utterance, message_text, msg, body, refusal,
     audio.transcript]
  kind: [type, content_type, message_type, part_kind, kind]
  # A message or a part of one for which any of these is true was never said in the conversation.
  hidden:
    - thought  # Gemini
    - is_system  # SillyTavern
    - extra.type == 'narrator'
    - metadata.is_visually_hidden_from_conversation  # ChatGPT
    - recipient && author.role && recipient != 'all'
    - channel == 'analysis'
    - deleted  # OASST
    - is_sidechain
    - private  # An agent's note in a help desk.
  # A record for which this is true describes the conversation below it.
  header: ["chat_metadata != null", "character_name && user_name && mes == null"]  # SillyTavern
  # A step of a trace that is no call of a model.
  step:
    - >-
      trace_id && contains(['SPAN', 'EVENT', 'TOOL', 'RETRIEVER', 'CHAIN', 'AGENT', 'EMBEDDING',
      'EVALUATOR', 'GUARDRAIL'], type)
  # Records that share this are one conversation.
  conversation:
    [conversation_id, conversation, message_tree_id, session_id, thread_id, chat_id, conv_id,
     dialog_id, dialogue_id, ticket_id, session, thread, metadata.conversation_id,
     metadata.session_id, metadata.thread_id]
  # Beside a bare text, one of these that names a bot shows that the other names are people's.
  writer: [author, author_name, user, user_name, username, sender_name]
  # This only names a record.
  name: [id, uuid, conversation_hash, question_id, prompt_id, custom_id, trace_id, request_id]
  position: [turn, turn_index, turn_number, turn_id, message_index, position, sequence, seq]
  time: [timestamp, created_at, start_time, sent_at, datetime, time, created, date]
  # Where a message was edited or regenerated, the messages form a tree.
  node: [message_id, uuid, id]
  parent: [parent_id, parent, parent_message_uuid, parent_message_id, parent_uuid]
  children: [replies]  # OASST
  rank: [rank]
  leaf: [current_node, current_leaf_message_uuid, chat.history.currentId, history.currentId]
  # What these hold counts as columns of the record.
  metadata: [metadata, meta, labels]

roles:
  system: [system, developer]
  user: [user, human, prompter, customer, client, visitor, end_user, enduser, inbound, incoming]
  assistant:
    [assistant, model, ai, bot, chatbot, agent, gpt, chatgpt, claude, gemini, bard, bing, char,
     outbound, outgoing]
  tool:
    [tool, function, ipython, observation, function_call, function_response, tool_call,
     tool_result, tool_response, thinking]

# Conversations that share an id but differ in one of these columns are kept apart.
apart: [version, prompt_version, bot_version, variant, arm, condition, persona, model, run, epoch]

# Regular expressions for the kinds of a message and of its parts.
kinds:
  words: >-
    (input_|output_|multimodal_|plain_?)?text|text_plain|markdown|refusal|audio_transcription
    |voice_note
  unspoken: >-
    (redacted_)?(think|thought|reasoning)\w*|\w*(tool|function)_?(calls?|use|results?|responses?|return)\w*
    |tool_\w+|dynamic_tool|\w+_(call|output|context)|code|executable_code|code_execution_result
    |tether_\w+|(system_)?error|step_start
  media: \w*(image|audio|video|file|document|source|asset|attachment|data|widget)\w*

# A whole conversation as a chat template writes it. A text that starts with one of these marks has
# each replaced, which leaves the marks of ChatML.
templates:
  '<s>|</s>|<bos>|<eos>|<\|(?:begin_of_text|eot_id|end|endoftext)\|>|<end_of_turn>': ''
  '<\|start_header_id\|>(\w+)<\|end_header_id\|>': '<|im_start|>\1\n'  # Llama 3
  '<start_of_turn>(\w+)': '<|im_start|>\1\n'  # Gemma
  '<\|(system|user|assistant)\|>': '<|im_start|>\1\n'  # Zephyr, Phi
  '\[INST\]\s*<<SYS>>': '<|im_start|>system\n'  # Llama 2, Mistral
  '\[INST\]|<</SYS>>': '<|im_start|>user\n'
  '\[/INST\]': '<|im_start|>assistant\n'
  '(?:Below is an instruction[^#]{0,300})?### Instruction:': '<|im_start|>user\n'  # Alpaca
  '### Response:': '<|im_start|>assistant\n'
  '(?m)^You said:$': '<|im_start|>user\n'  # Copied from ChatGPT's page.
  '(?m)^ChatGPT said:$': '<|im_start|>assistant\n'
  '(?mi)^\[[\d:/,. apm-]{4,25}\] (?=\w+:)': ''  # The time before a speaker.

# Thinking goes by the rule for any reply. These are tool calls and other markup within a text.
markup:
  - <details\s+type="(?:reasoning|tool_calls|code_interpreter)".*?(?:</details>|\Z)  # Open WebUI
  - <(tool_call|tool_use|tool_response|tool_result|function_calls?|function_results)>.*?(?:</\1>|\Z)
  - \[TOOL_CALLS\].*|<\|python_tag\|>.*|<functioncall>.*
  - \ue200[^\ue200\ue201]*\ue201  # ChatGPT's citations
