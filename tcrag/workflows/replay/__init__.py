"""The replay that `tcrag pretrain` mixes in: the base model's own chats, and verified answers.

`stage.py` has the steps in their order. `pretrain/rows.py` mixes the packed chats into a run.

The prompts are put together at random from the model-written tasks, topics, rules on format, system
messages and second turns in `prompts/`. Their language follows the corpus, except that a quarter of
the prompts with no passage are in the other one. No passage comes from a held-out document, and no
prompt is one of the gate's. A reply that was cut off or is empty is left out.

A trace becomes the chat that the served agent shows the model: the protocol, the worked examples,
the question, and each action with its observation. A Backtrack or a Summary changes what the model
sees, so the trace then goes on in another chat.

- The loss is on the model's own steps, and on the last conclusion with the citation marks that the
  agent corrected.
- There is none on the worked examples, a conclusion that failed the check, a step that was
  backtracked, a search that found nothing, or a step that the agent took in the model's place.
- A trace is kept only if it converged on an answer that rests on evidence, was not cut off, cites a
  passage where its form asks for that, and fits a sequence whole.
- A trace of real use is rendered with the recipe's `agent.backtrack` and `agent.summary`, and
  without any limit that its caller set on the answer's length.

The base model's chats are masked like a textbook, and real use like patients' notes. Both are
decontaminated against the corpus's exclusions and the gate's exam.

When few attempts are kept, the writing stops at about four times the tokens that are wanted. It
also stops if none of the first 64 is kept, or none of the first batch if that is larger. Replies
then make up for the missing traces.
"""
