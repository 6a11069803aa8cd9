"""Setting one dotted key of a scenario, as `--set`, a sweep and a case all do."""

from collections.abc import Iterator
from typing import Any

from beamscout.core.errors import InputError, suggestion
from beamscout.formats.codebooks.options import CodebookFormat
from beamscout.sim.channels.registry import CHANNELS, channel_class, channel_name, is_users_class
from beamscout.study.scenario.document import Document, Key, unshared
from beamscout.study.scenario.entries import agent_entries, entry_label
from beamscout.study.scenario.file_names import linked_keys

MODEL_KEYS = ("channel.model", "training.channel.model")
_ANGLES = ("azimuths_deg", "zeniths_deg")
_FILE = ("file", *CodebookFormat.model_fields)
_CODEBOOK = {
    "size": (*_ANGLES, *_FILE, "patterns"),
    "file": ("size", "ranges_m", *_ANGLES, "patterns"),
    "patterns": ("size", "ranges_m", *_ANGLES, *_FILE),
}
_WITHDRAWN: dict[str, dict[str, tuple[str, ...]]] = {
    "link": {
        "snr_db": ("tx_power_dbm", "path_loss_db", "noise_figure_db"),
        "tx_power_dbm": ("snr_db",),
    },
    "budget": {"overhead": ("slots",), "slots": ("overhead",)},
    **dict.fromkeys(
        ("ue.codebook", "bs.codebook"),
        _CODEBOOK | dict.fromkeys(_ANGLES, ("size", *_FILE, "patterns")),
    ),
}


def withdrawn_by(dotted: str) -> list[str]:
    """The keys that say the same thing in another way, and that setting this one removes."""
    section, _, key = dotted.rpartition(".")
    return [f"{section}.{other}" for other in _WITHDRAWN.get(section, {}).get(key, ())]


def set_keys(document: Document, settings: list[tuple[str, Any, str]]) -> None:
    """Apply (dotted key, value, where it was written): sections first, then what is inside them."""
    for dotted, value, place in sorted(settings, key=lambda item: _depth(item[0])):
        section, key = _section_of(document, dotted, place)
        if dotted in MODEL_KEYS:
            for option in _stale_options(section, value):
                section.pop(option, None)
        for other in withdrawn_by(dotted) if value is not None else ():
            section.pop(other.rpartition(".")[2], None)
        section[key[-1]] = unshared(value)
        document.replaced[key] = place


def apply_overrides(document: Document, overrides: dict[str, Any]) -> None:
    """An override wins over the file, its sweep, its cases and its agents' `vary` included."""
    if "trials" in overrides:
        _withdraw_own_trials(document)
    for dotted, value in overrides.items():
        if "sweep" not in overrides:
            _pin(document, document.data.get("sweep"), ("sweep",), dotted, value)
        for own, at, vary in _varied(document):
            keys = {key for group in vary for key in linked_keys(str(group))}
            if dotted.startswith(own) or keys & {dotted, *withdrawn_by(dotted)}:
                _pin(document, vary, at, dotted, value, own)
        cases = document.data.get("cases")
        for case in cases.values() if isinstance(cases, dict) else ():
            if isinstance(case, dict) and any(_top(key) == _top(dotted) for key in case):
                for key in [key for key in case if _replaces(dotted, key)]:
                    del case[key]
                case[dotted] = value
    set_keys(document, [(key, value, f"--set {key}") for key, value in overrides.items()])


def _varied(document: Document) -> Iterator[tuple[str, Key, dict[Any, Any]]]:
    """Each `vary` of an entry or of a case, with its agent's prefix and its place."""
    for index, entry in enumerate(agent_entries(document)):
        if isinstance(vary := entry.get("vary"), dict):
            yield f"agents.{entry_label(entry)}.", ("agents", index, "vary"), vary
    for name, case in document.data.get("cases", {}).items():
        for key, vary in (case or {}).items():
            if _top(key) == "agents" and key.endswith(".vary") and isinstance(vary, dict):
                yield key.removesuffix("vary"), ("cases", name, key), vary


def _withdraw_own_trials(document: Document) -> None:
    """So that `--set trials=5` is a quick look at every agent."""
    for entry in agent_entries(document):
        entry.pop("trials", None)
    for case in filter(None, document.data.get("cases", {}).values()):
        for key in [key for key in case if _top(key) == "agents" and key.endswith(".trials")]:
            del case[key]


def _pin(document: Document, axes: Any, at: Key, dotted: str, value: Any, within: str = "") -> None:
    """Hold a sweep, or a `vary` whose keys lie `within` an agent, to an override."""
    own = dotted.removeprefix(within)
    for group in list(axes) if isinstance(axes, dict) else ():
        keys = linked_keys(str(group))
        if keys != [own] and any(_replaces(own, key) for key in keys):
            if not all(_replaces(own, key) for key in keys):
                kind = "vary" if within else "sweep"
                whole = f"{within}{kind}.{group}"
                cause = f"the {kind} moves '{group}' together; use --set '{whole}=[[…]]'"
                raise InputError(f"--set {dotted}: {cause}")
            del axes[group]
        elif any(f"{own}.".startswith(f"{key}.") for key in keys):
            # A swept section would otherwise replace the key that is set inside it.
            pinned = group if keys == [own] else own
            axes[pinned] = [value]
            document.replaced[*at, pinned] = f"--set {dotted}"


def _stale_options(section: dict[str, Any], model: Any) -> set[str]:
    """The old model's options that a new one lacks. Two classes of the user's share theirs."""
    if is_users_class(section.get("model")) and not is_users_class(model):
        return section.keys() - options_of(model)
    return options_of(section) - options_of(model)


def options_of(channel: Any) -> set[str]:
    """The keys of a built-in channel model, given its name or its section."""
    name = channel_name(channel)
    return set(channel_class(name).model_fields) if name in CHANNELS else set()


def _replaces(dotted: str, key: Any) -> bool:
    return key in (dotted, *withdrawn_by(dotted)) or str(key).startswith(f"{dotted}.")


def _top(dotted: Any) -> str:
    return str(dotted).split(".")[0]


def _depth(dotted: str) -> float:
    # A new model drops the old one's options, so it goes before its own.
    return dotted.count(".") - 0.5 * (dotted in MODEL_KEYS)


def _section_of(document: Document, dotted: str, place: str) -> tuple[dict[Any, Any], Key]:
    """The mapping that holds a dotted key, made if need be, and the key's parts."""
    top, _, rest = dotted.partition(".")
    section: Any = document.data
    key: Key = ()
    parts = [top, rest] if top == "sweep" and rest else dotted.split(".")
    if top == "agents" and rest:
        entries = section["agents"] = agent_entries(document)
        labels = [entry_label(entry) for entry in entries]
        matches = [label for label in labels if rest.startswith(f"{label}.")]
        if not matches:
            hint = suggestion(rest.rsplit(".", 1)[0], labels)
            raise InputError(f"{place}: {dotted}: write agents.<label>.<option>; {hint}")
        label = max(matches, key=len)
        key = ("agents", labels.index(label))
        section, rest = entries[labels.index(label)], rest[len(label) + 1 :]
        parts = rest.split(".", 1 if rest.startswith("vary.") else -1)
    for part in parts[:-1]:
        inner = section.get(part)
        if isinstance(inner, str | type) and part in ("channel", "fallback"):
            inner = {"model" if part == "channel" else "agent": inner}
        if isinstance(inner, str | list) and part == "patterns":
            inner = {"file": inner}
        if not isinstance(inner, dict | None):
            raise InputError(f"{place}: {dotted}: '{part}' is a value, with no keys inside it")
        section[part] = inner or {}
        section = section[part]
    return section, (*key, *parts)
