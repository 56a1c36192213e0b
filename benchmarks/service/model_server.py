"""A mock of a strong model's server, as vLLM or as a plain chat server.

It searches, concludes with two cited claims, and judges them. It knows the key of the judge's exam.
"""

import asyncio
import json
import socket
from dataclasses import asdict
from typing import Any

from aiohttp import web

from agent.checking.judges.exam import exam_parts
from benchmarks.service import formulary
from inference.tokenizer import ChatTokenizer, TokenizerFiles
from inference.vllm.server_hook.tcrag_vllm_hook import ROUTE

ROUND_TRIPS = 3  # A search, a conclusion, and the judge's requests all at once.
_JUDGE_TOKENS = 16  # Only the judge asks for so few.
_RULINGS = {"25 mg once daily": "A 3", "5.5 mmol/L": "A 4"}  # A claim's figure, and its sentence.


class ModelServer:
    def __init__(self, files: TokenizerFiles, *, is_vllm: bool, seconds: float) -> None:
        """Each request takes `seconds`."""
        self._files = files
        self._tokenizer = ChatTokenizer(files)
        self._is_vllm = is_vllm
        self._seconds = seconds
        self._end = min(self._tokenizer.end_ids)
        self._wrong_claims = [
            json.dumps(wrong.claims[0].text, ensure_ascii=False)
            for part in exam_parts()
            for _, wrong in part
        ]

    def run(self, listening: socket.socket) -> None:
        app = web.Application()
        app.router.add_get("/v1/models", self._models)
        app.router.add_post("/v1/chat/completions", self._chat)
        if self._is_vllm:
            app.router.add_get(ROUTE, self._description)
            app.router.add_post("/v1/completions", self._complete)
        web.run_app(app, sock=listening, print=None, access_log=None, backlog=2048)

    async def _models(self, _: web.Request) -> web.Response:
        card = {"id": "mock", "object": "model", "max_model_len": 8192}
        if self._is_vllm:
            card |= {"root": "mock", "owned_by": "vllm"}
        return web.json_response({"object": "list", "data": [card]})

    async def _description(self, _: web.Request) -> web.Response:
        described = {"tokenizer": asdict(self._files), "fingerprint": "mock", "parameters": 32e9}
        return web.json_response(described)

    async def _complete(self, request: web.Request) -> web.Response:
        body = await request.json()
        prompt = self._tokenizer.decode(body["prompt"])
        if "allowed_token_ids" in body:
            label = self._tokenizer.encode(_label(prompt))
            allowed = body["allowed_token_ids"]
            ids = [next((id_ for id_ in label if id_ in allowed), allowed[0])]
        elif body["max_tokens"] == _JUDGE_TOKENS:
            ids = [*self._tokenizer.encode(self._ruling(prompt)), self._end]
        else:
            ids = [*self._tokenizer.encode(_body(prompt)), self._end]
        alternatives = [_alternatives(id_, body["logprobs"]) for id_ in ids]
        logprobs = {
            "text_offset": list(range(len(ids))),
            "tokens": [f"token_id:{id_}" for id_ in ids],
            "token_logprobs": [-0.01] * len(ids),
            "top_logprobs": [
                {f"token_id:{id_}": logprob for id_, logprob in each} for each in alternatives
            ],
        }
        choice = {"text": self._tokenizer.decode(ids), "logprobs": logprobs}
        return await self._reply(choice, len(body["prompt"]), len(ids))

    async def _chat(self, request: web.Request) -> web.Response:
        body = await request.json()
        prompt = "\n".join(message["content"] for message in body["messages"])
        if body.get("max_tokens", body.get("max_completion_tokens")) == _JUDGE_TOKENS:
            text = self._ruling(prompt)
        else:
            text = f"{_label(prompt)}{_body(prompt)}"
        ids = self._tokenizer.encode(text)
        choice: dict[str, Any] = {"message": {"role": "assistant", "content": text}}
        if body.get("logprobs"):
            tokens = []
            for id_ in ids:
                alternatives = _alternatives(id_, body.get("top_logprobs") or 0)
                top = [self._chat_token(*each) for each in alternatives]
                tokens.append(top[0] | {"top_logprobs": top})
            choice["logprobs"] = {"content": tokens}
        return await self._reply(choice, len(prompt) // 4, len(ids))

    def _chat_token(self, id_: int, logprob: float) -> dict[str, Any]:
        text = self._tokenizer.decode([id_])
        return {"token": text, "logprob": logprob, "bytes": list(text.encode())}

    async def _reply(self, choice: dict[str, Any], prompt: int, written: int) -> web.Response:
        await asyncio.sleep(self._seconds)
        usage = {"prompt_tokens": prompt, "completion_tokens": written}
        choices = [choice | {"index": 0, "finish_reason": "stop"}]
        return web.json_response({"id": "1", "model": "mock", "choices": choices, "usage": usage})

    def _ruling(self, prompt: str) -> str:
        """The claim to judge is quoted twice: in the answer, and in the task."""
        if any(prompt.count(claim) > 1 for claim in self._wrong_claims):
            return "B 1"
        task = prompt.rpartition("\n\n")[2]
        return next((ruling for figure, ruling in _RULINGS.items() if figure in task), "A")


def _has_searched(prompt: str) -> bool:
    return "is indicated for" in prompt


def _label(prompt: str) -> str:
    return "Conclusion:" if _has_searched(prompt) else "Search documents:"


def _body(prompt: str) -> str:
    drug = next(iter(formulary.DRUG.findall(prompt)), "it")
    return f" {formulary.answer(drug) if _has_searched(prompt) else formulary.query(drug)}"


def _alternatives(id_: int, count: int) -> list[tuple[int, float]]:
    """The token itself, and as many unlikely ones as make up the count."""
    return [(id_, -0.01), *((300 + other, -12.345678 - other) for other in range(count - 1))]
