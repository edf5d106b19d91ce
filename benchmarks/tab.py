"""One browser tab's part in using the dashboard, without the drawing: Streamlit's websocket and uploads."""

import json
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any, Self
from urllib.parse import parse_qsl, urlencode

import requests
from streamlit.proto.Alert_pb2 import Alert
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ClientState_pb2 import ClientState
from streamlit.proto.Delta_pb2 import Delta
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.sync.client import connect

_PATIENCE_SECONDS = 300


class PageError(RuntimeError):
    """The page shows an error."""


class Tab:
    """One session. Every action waits for the page, and raises PageError if it then shows an error."""

    def __init__(self, address: str) -> None:
        self._open = ExitStack()
        self._address, self._http = address, self._open.enter_context(requests.Session())
        self._http.trust_env = False
        self._http.get(f"{address}/_stcore/health")
        self._http.headers["X-Xsrftoken"] = self._http.cookies["_streamlit_xsrf"] or ""
        stream = f"ws{address.removeprefix('http')}/_stcore/stream"
        options = {"max_size": None, "proxy": None, "ping_interval": None, "open_timeout": None}
        self._socket = self._open.enter_context(connect(stream, **options))
        self._place, self._session = ClientState(), ""
        self._shown: dict[tuple[int, ...], Delta] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._open.close()

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(self._place.query_string))

    @property
    def alerts(self) -> list[str]:
        return [alert.body.replace("\\", "") for alert, _ in self._elements("alert")]

    def has_button(self, label: str) -> bool:
        return any(button.label == label for button, _ in self._elements("button"))

    def open(self, page: str = "", **query: str) -> None:
        self._place = ClientState(page_name=page, query_string=urlencode(query))
        self.rerun()

    def press(self, label: str) -> None:
        button, fragment = self._widget("button", label)
        self.rerun(WidgetState(id=button.id, trigger_value=True), fragment)

    def choose(self, label: str, option: str) -> None:
        """From a menu button."""
        menu, fragment = self._widget("menu_button", label)
        self.rerun(WidgetState(id=menu.id, string_trigger_value={"data": option}), fragment)

    def fill(self, label: str, value: str | float) -> None:
        if isinstance(value, str):
            field, fragment = self._widget("text_input", label)
            self.rerun(WidgetState(id=field.id, string_value=value), fragment)
        else:
            field, fragment = self._widget("number_input", label)
            self.rerun(WidgetState(id=field.id, double_value=value), fragment)

    def act(self, name: str, weight: float) -> None:
        """One of the buttons that the explorer's script hears."""
        explorer, _ = next(self._elements("bidi_component"))
        event = json.dumps([{"event": "action", "value": {"name": name, "weight": weight}}])
        self.rerun(
            WidgetState(id=f"$$STREAMLIT_INTERNAL_KEY_{explorer.id}__events", json_trigger_value=event)
        )

    def upload(self, name: str, content: bytes) -> None:
        """To the last uploader on the page."""
        *_, (uploader, fragment) = self._elements("file_uploader")
        asking = BackMsg(file_urls_request={"file_names": [name], "session_id": self._session})
        (urls,) = self._ask(asking, "file_urls_response").file_urls
        self._http.put(self._address + urls.upload_url, files={name: (name, content)}).raise_for_status()
        file = {"name": name, "size": len(content), "file_id": urls.file_id, "file_urls": urls}
        state = WidgetState(id=uploader.id, file_uploader_state_value={"uploaded_file_info": [file]})
        self.rerun(state, fragment)

    def download(self, label: str) -> bytes:
        button, _ = self._widget("download_button", label)
        link = button.url
        if not link:
            wanted = {"session_id": self._session, "deferred_file": {"file_id": button.deferred_file_id}}
            answer = self._ask(BackMsg(backend_operation_request=wanted), "backend_operation_response")
            if answer.error_msg:
                raise PageError(answer.error_msg)
            link = answer.deferred_file.url
        response = self._http.get(self._address + link)
        response.raise_for_status()
        return response.content

    def rerun(self, changed: WidgetState | None = None, fragment: str = "") -> None:
        request = BackMsg(rerun_script=self._place)
        request.rerun_script.fragment_id = fragment
        request.rerun_script.widget_states.widgets.extend([changed] if changed else [])
        ending = self._ask(request, "script_finished")
        while ending == ForwardMsg.FINISHED_EARLY_FOR_RERUN:
            ending = self._hear("script_finished")
        errors = [f"{error.type}: {error.message}" for error, _ in self._elements("exception")]
        errors += [alert.body for alert, _ in self._elements("alert") if alert.format == Alert.ERROR]
        if errors:
            raise PageError(" ".join(errors).replace("\\", ""))

    def _elements(self, kind: str) -> Iterator[tuple[Any, str]]:
        """Each with the id of its fragment."""
        for delta in self._shown.values():
            if delta.new_element.WhichOneof("type") == kind:
                yield getattr(delta.new_element, kind), delta.fragment_id

    def _widget(self, kind: str, label: str) -> tuple[Any, str]:
        for widget, fragment in self._elements(kind):
            if widget.label == label:
                return widget, fragment
        raise PageError(f"There is no {kind} {label!r}. The page says: {self.alerts}")

    def _ask(self, request: BackMsg, answer: str) -> Any:
        self._socket.send(request.SerializeToString())
        return self._hear(answer)

    def _hear(self, answer: str) -> Any:
        while True:
            message = ForwardMsg.FromString(self._socket.recv(_PATIENCE_SECONDS, decode=False))
            match message.WhichOneof("type"):
                case "new_session" if not message.metadata.run.fragment_ids:
                    self._session = message.new_session.initialize.session_id
                    self._shown.clear()
                case "navigation":
                    self._place.page_script_hash = message.navigation.page_script_hash
                case "page_info_changed":
                    self._place.query_string = message.page_info_changed.query_string
                case "delta":
                    self._shown[tuple(message.metadata.delta_path)] = message.delta
                case kind if kind == answer:
                    return getattr(message, answer)
