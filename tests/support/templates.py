"""Small chat templates, model-written, each with the habits of one family of models."""

_CHATML_TURN = "<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n"
_TURNS = "{% for m in messages %}" + _CHATML_TURN + "{% endfor %}"
_ASK = "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
# Earlier replies lose their thinking.
_TURNS_WITHOUT_THINKING = _TURNS.replace(
    "m.content", "m.content.split('</think>')[-1] if m.role == 'assistant' else m.content"
)

QWEN3 = (
    _TURNS_WITHOUT_THINKING
    + _ASK
    + "{% if enable_thinking is false %}{{ '<think>\\n\\n</think>\\n\\n' }}{% endif %}"
)
ALWAYS_THINKING = _TURNS_WITHOUT_THINKING + _ASK + "{{ '<think>\\n' }}"
CHANNELS = (
    "{% for m in messages %}<|im_start|>{{ m.role }}"
    "{{ '<|channel|>final' if m.role == 'assistant' }}<|message|>{{ m.content }}<|im_end|>"
    "{% endfor %}<|im_start|>assistant"
)
GEMMA = (
    "{{ bos_token }}{% for m in messages %}"
    "{% if (m.role == 'user') != (loop.index0 % 2 == 0) %}"
    "{{ raise_exception('Roles must alternate, and there is no system role') }}{% endif %}"
    "<|im_start|>{{ 'model' if m.role == 'assistant' else m.role }}\n"
    "{{ m.content | trim }}<|im_end|>\n{% endfor %}<|im_start|>model\n\n"
)
DROPS_SYSTEM = _TURNS.replace("in messages", "in messages if m.role != 'system'") + _ASK
LLAMA2 = (
    "{% set has_system = messages[0].role == 'system' %}"
    "{% for m in (messages[1:] if has_system else messages) %}{% if m.role == 'user' %}"
    "{{ bos_token }}[INST] {% if loop.first and has_system %}"
    "<<SYS>>\n{{ messages[0].content }}\n<</SYS>>\n\n{% endif %}{{ m.content.strip() }} [/INST]"
    "{% else %}{{ ' ' + m.content.strip() + ' ' + eos_token }}{% endif %}{% endfor %}"
)
# The system's text stands in the last turn of the user.
MISTRAL = (
    "{{ bos_token }}{% for m in messages if m.role != 'system' %}{% if m.role == 'user' %}"
    "[INST] {% if loop.last and messages[0].role == 'system' %}{{ messages[0].content }}\n\n"
    "{% endif %}{{ m.content }}[/INST]{% else %} {{ m.content | trim }}{{ eos_token }}{% endif %}"
    "{% endfor %}"
)

# With a system turn, these give just what transformers gives.
PLAIN = {
    "generation": _TURNS.replace(
        "{{ m.content }}",
        "{% if m.role == 'assistant' %}{% generation %}{{ m.content }}{% endgeneration %}"
        "{% else %}{{ m.content }}{% endif %}",
    )
    + _ASK,
    "loop controls": (
        "{% for m in messages + [{'role': 'end'}, {'role': 'never'}] %}"
        "{% if m.role == 'end' %}{% break %}{% endif %}" + _CHATML_TURN + "{% continue %}never"
        "{% endfor %}" + _ASK
    ),
    "tojson": "{{ {'b': '<药>', 'a': 1} | tojson(indent=1, sort_keys=true) }}"
    + _TURNS.replace("m.content", "m.content | tojson")
    + _ASK,
    "strftime_now": "Century: {{ strftime_now('%C') }}\n" + _TURNS + _ASK,
    "special tokens": "{{ bos_token + pad_token + image_token }}" + _TURNS + _ASK,
    "tools": "{% if tools is not none or documents is not none %}No.{% endif %}" + _TURNS + _ASK,
    "trim": _TURNS.replace("m.content", "m.content | trim") + _ASK,
    "rounds": _TURNS.replace("{{ m.role }}", "{{ m.role }} {{ (loop.index + 1) // 2 }}")
    + "<|im_start|>assistant {{ (messages | length + 2) // 2 }}\n\n",
    "needs a system turn": (
        "{% if messages[0].role != 'system' %}{{ raise_exception('No system turn') }}{% endif %}"
        + _TURNS
        + _ASK
    ),
    "qwen3": QWEN3,
    "llama2": LLAMA2,
    "mistral": MISTRAL,
}
