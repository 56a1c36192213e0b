"""Tell the user what the options of a server do, where that is not what they may expect."""

from configs.schema import ServeSettings
from inference.vllm.back_off import in_words
from inference.vllm.deployment import Deployment
from inference.vllm.speculation import SCHEDULE
from tcrag_core.errors import TcragError
from tcrag_core.output.progress import say, warn
from tcrag_core.system.network import MODEL_KEY, require_key_or_loopback

_WRITES_PATIENT_TEXT = "can write questions, patient text and answers into serve.log"
_EFFECTS = {
    "--enable-log-requests": _WRITES_PATIENT_TEXT,
    "--enable-log-outputs": _WRITES_PATIENT_TEXT,
    "--no-enable-prefix-caching": "makes every step of an answer prefill its whole prompt again",
    "--no-enable-prompt-tokens-details": "makes tcrag count cached tokens as prefilled",
    "--no-enable-chunked-prefill": "lets the scoring of a long prompt run out of GPU memory",
    "--disable-log-stats": "hides the size of the KV cache and the draft's acceptance from tcrag",
    "--chat-template": "holds for other clients only: tcrag uses the one in the model's folder",
}


def announce(deployment: Deployment) -> None:
    """This is for the server that the user asked for, also in a dry run."""
    deployment.command()  # A refusal comes before any notice.
    label = deployment.quantisation.label
    if label:
        say(
            f"this server runs with {label}. That moves log-probabilities, so a threshold counts "
            "as calibrated only if it was made with the same."
        )
    settings = deployment.settings
    is_stated = "max_model_len" in settings.model_fields_set
    if is_stated and deployment.context_length < settings.max_model_len:
        say(f"the context is {deployment.context_length:,} tokens, which is the model's limit")
    if deployment.speculation.is_own:
        _warn_of_own_speculation(deployment)
    if deployment.speculation.config:
        say(_backing_off(deployment))


def warn_as_a_start_would(deployment: Deployment) -> None:
    """A dry run starts nothing, and may be for another machine, so it refuses none of this."""
    warn_of_arguments(deployment)
    try:
        require_key_or_loopback(deployment.settings.host, "serve", MODEL_KEY)
    except TcragError as refusal:
        warn(f"this server would not start: {refusal}")


def warn_of_arguments(deployment: Deployment) -> None:
    for flag in dict.fromkeys(argument.flag for argument in deployment.arguments):
        if flag in _EFFECTS:
            warn(f"{flag} in serve.extra_args {_EFFECTS[flag]}")


def _warn_of_own_speculation(deployment: Deployment) -> None:
    speculation = deployment.speculation
    for setting in _overruled(deployment.settings, speculation.tokens):
        warn(
            f"{setting} has no effect, since your own speculative configuration replaces tcrag's. "
            "To use it, leave out serve.speculative_config and --speculative-config."
        )
    if speculation.own_model and not speculation.own_architecture:
        warn(
            f"the config.json of {speculation.own_model} is not to be had, so the layout and the "
            "memory check leave that model out"
        )


def _overruled(settings: ServeSettings, own_tokens: int) -> list[str]:
    overruled = []
    if "speculation" in settings.model_fields_set:
        overruled.append(f"serve.speculation={settings.speculation}")
    stated = settings.speculative_tokens
    if stated == 0 or (stated and stated != own_tokens):
        overruled.append(f"serve.speculative_tokens={stated}")
    if not settings.back_off and SCHEDULE in (settings.speculative_config or {}):
        overruled.append("serve.back_off=false")
    return overruled


def _backing_off(deployment: Deployment) -> str:
    speculation = deployment.speculation
    has_own_schedule = bool(speculation.config.get(SCHEDULE))
    if len(deployment.back_off) > 1:
        return f"speculation backs off under load: {in_words(deployment.back_off)}"
    off = "speculation does not back off under load"
    if deployment.replicas > 1:
        return (
            f"{off}, since vLLM cannot do that with {deployment.replicas} replicas. If many "
            "questions come at once, `make bench` shows whether it still pays."
        )
    if has_own_schedule:
        return "speculation backs off under load as serve.speculative_config says"
    if not deployment.settings.back_off:
        return f"{off}, as serve.back_off says"
    if not speculation.can_back_off(on_v1=deployment.runs_v1):
        return f"{off}, since vLLM cannot do that with the method {speculation.method}"
    if deployment.schedule is not None:
        return f"{off}, since one number of tokens was best at every load that was measured"
    if speculation.is_own:
        return f"{off}. For that, add {SCHEDULE} to serve.speculative_config."
    if not deployment.gpus:
        return f"{off}, since on a CPU that takes a schedule which `make bench` has measured"
    return f"{off}, since {deployment.sequences} sequences are too few to need it"
