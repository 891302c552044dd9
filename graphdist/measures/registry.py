"""Every measure by name, and the SPEC syntax `name:key=value,key=value`."""

import dataclasses
import pkgutil
from typing import TYPE_CHECKING, Any

import msgspec

from graphdist.errors import UsageError, suggestion

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

    from graphdist.measures.measure import Measure

# Named rather than imported, so that listing the measures loads no numerical library.
BUILT_IN = {
    "ged": "ged:GraphEditDistance",
    "deltacon": "deltacon.measure:DeltaCon",
    "sfe": "sfe:SimpleFeatures",
    "simrank": "simrank:SimRank",
    "refex": "roles.refex:ReFeX",
    "rolx": "roles.rolx:RolX",
    "deepwalk": "deepwalk.measure:DeepWalk",
    "gsim": "gsim.measure:GSim",
    "pagesim": "pagesim.measure:PageSim",
    "walk-pmi": "walk_pmi:WalkPmi",
    "frobenius": "frobenius:Frobenius",
    "hamming": "hamming:Hamming",
    "jaccard": "jaccard:Jaccard",
    "correlation": "correlation:Correlation",
    "resistance": "resistance:Resistance",
    "diffusion": "diffusion:Diffusion",
    "spectral": "spectral:Spectral",
    "netlsd": "netlsd:NetLsd",
    "tangent": "tangent:Tangent",
    "log-euclidean": "log_euclidean:LogEuclidean",
    "geodesic": "geodesic:Geodesic",
    "quantum-jsd": "quantum_jsd:QuantumJensenShannon",
    "polynomial": "polynomial:PolynomialDissimilarity",
    "portrait": "portrait:PortraitDivergence",
    "netsimile": "netsimile:NetSimile",
    "degree-divergence": "degree_divergence:DegreeDivergence",
    "ipsen-mikhailov": "ipsen_mikhailov:IpsenMikhailov",
    "him": "him:HammingIpsenMikhailov",
}
DEFAULT_MEASURES = ("ged", "deltacon", "sfe")
ENTRY_POINT_GROUP = "graphdist.measures"

_registered: dict[str, Measure] = {}


def register_measure(name: str, measure: Measure) -> None:
    """Make a measure known by name in this process.

    Parameters
    ----------
    name : str
        The name to pass as `measure=`. It has no colon, and is not that of a built-in measure.
    measure : Measure
        What `custom_measure` returns, or an instance of a subclass of `Measure`.

    Examples
    --------
    >>> import graphdist
    >>> graphdist.register_measure("two-hop", graphdist.custom_measure(lambda a: a @ a))
    """
    if name in BUILT_IN:
        raise UsageError(f"{name!r} is a built-in measure; register yours under another name")
    if not name or ":" in name:
        raise UsageError(f"{name!r} cannot name a measure: a name is not empty and has no colon")
    _registered[name] = _checked(measure, repr(measure))


def measure_names() -> list[str]:
    """List the built-in, registered and installed measures."""
    return list(dict.fromkeys([*BUILT_IN, *_registered, *_installed()]))


def parse_measure(spec: str) -> Measure:
    """Return the measure that a SPEC names, with its parameters checked."""
    name, _, listed = spec.partition(":")
    defaults = _with_defaults(name)
    known = parameters(defaults)
    given: dict[str, str] = {}
    for item in filter(None, listed.split(",")):
        key, equals, value = (part.strip() for part in item.partition("="))
        if not equals or key not in known or key in given:
            takes = f"takes {', '.join(known)}, each once as key=value" if known else "takes no parameters"
            raise UsageError(f"cannot use {item!r} in the measure {spec!r}: {name} {takes}")
        given[key] = value
    if not given:
        return defaults
    try:
        return msgspec.convert(vars(defaults) | given, type(defaults), strict=False)
    except msgspec.ValidationError as error:
        raise UsageError(f"bad parameter in the measure {spec!r}: {str(error).replace('$.', '')}") from None


def resolve_measure(measure: str | Measure) -> Measure:
    """Return the measure that a SPEC or an object stands for, and check that its libraries are installed."""
    chosen = parse_measure(measure) if isinstance(measure, str) else _checked(measure, repr(measure))
    chosen.check_installed()
    return chosen


def parameters(measure: Measure) -> dict[str, Any]:
    """Return the parameters that a SPEC may set, with their values. Fields left out of the repr are skipped."""
    return {field.name: getattr(measure, field.name) for field in dataclasses.fields(measure) if field.repr}


def _with_defaults(name: str) -> Measure:
    if name in BUILT_IN:
        return pkgutil.resolve_name(f"graphdist.measures.{BUILT_IN[name]}")()
    if name in _registered:
        return _registered[name]
    if entry := _installed().get(name):
        return _load(entry)
    advice = suggestion(name.lower(), measure_names(), f"choose from {', '.join(measure_names())}")
    raise UsageError(f"unknown measure {name!r}; {advice}")


def _load(entry: EntryPoint) -> Measure:
    try:
        loaded = entry.load()
    except (ImportError, AttributeError) as error:
        raise UsageError(f"cannot load the measure {entry.name} from {entry.value}: {error}") from error
    return _checked(loaded, entry.value)


def _checked(candidate: Any, source: str) -> Measure:
    from graphdist.measures.measure import Measure

    if isinstance(candidate, type) and issubclass(candidate, Measure):
        return candidate()
    if not isinstance(candidate, Measure):
        raise UsageError(f"{source} is not a measure; make one with graphdist.custom_measure(function, comparison)")
    return candidate


def _installed() -> dict[str, EntryPoint]:
    from importlib.metadata import entry_points

    return {entry.name: entry for entry in entry_points(group=ENTRY_POINT_GROUP)}
