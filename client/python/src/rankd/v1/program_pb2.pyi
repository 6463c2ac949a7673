from rankd.v1 import grid_pb2 as _grid_pb2
from rankd.v1 import names_pb2 as _names_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Mode(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    MODE_UNSPECIFIED: _ClassVar[Mode]
    MODE_SET: _ClassVar[Mode]
    MODE_ADD: _ClassVar[Mode]
    MODE_SUM: _ClassVar[Mode]
    MODE_MIN: _ClassVar[Mode]
    MODE_MAX: _ClassVar[Mode]
    MODE_MEAN: _ClassVar[Mode]

class TransformKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    TRANSFORM_KIND_UNSPECIFIED: _ClassVar[TransformKind]
    TRANSFORM_KIND_REAL: _ClassVar[TransformKind]
    TRANSFORM_KIND_COMPLEX: _ClassVar[TransformKind]
    TRANSFORM_KIND_COSINE: _ClassVar[TransformKind]
MODE_UNSPECIFIED: Mode
MODE_SET: Mode
MODE_ADD: Mode
MODE_SUM: Mode
MODE_MIN: Mode
MODE_MAX: Mode
MODE_MEAN: Mode
TRANSFORM_KIND_UNSPECIFIED: TransformKind
TRANSFORM_KIND_REAL: TransformKind
TRANSFORM_KIND_COMPLEX: TransformKind
TRANSFORM_KIND_COSINE: TransformKind

class Program(_message.Message):
    __slots__ = ("grid", "fields", "scalars", "operators", "operations", "watches", "holds", "locals", "scratch")
    class FieldsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    class ScalarsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    class OperatorsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: LineOperator
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[LineOperator, _Mapping]] = ...) -> None: ...
    GRID_FIELD_NUMBER: _ClassVar[int]
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    SCALARS_FIELD_NUMBER: _ClassVar[int]
    OPERATORS_FIELD_NUMBER: _ClassVar[int]
    OPERATIONS_FIELD_NUMBER: _ClassVar[int]
    WATCHES_FIELD_NUMBER: _ClassVar[int]
    HOLDS_FIELD_NUMBER: _ClassVar[int]
    LOCALS_FIELD_NUMBER: _ClassVar[int]
    SCRATCH_FIELD_NUMBER: _ClassVar[int]
    grid: str
    fields: _containers.ScalarMap[str, str]
    scalars: _containers.ScalarMap[str, float]
    operators: _containers.MessageMap[str, LineOperator]
    operations: _containers.RepeatedCompositeFieldContainer[Operation]
    watches: _containers.RepeatedCompositeFieldContainer[Watch]
    holds: _containers.RepeatedCompositeFieldContainer[Hold]
    locals: _containers.RepeatedScalarFieldContainer[str]
    scratch: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, grid: _Optional[str] = ..., fields: _Optional[_Mapping[str, str]] = ..., scalars: _Optional[_Mapping[str, float]] = ..., operators: _Optional[_Mapping[str, LineOperator]] = ..., operations: _Optional[_Iterable[_Union[Operation, _Mapping]]] = ..., watches: _Optional[_Iterable[_Union[Watch, _Mapping]]] = ..., holds: _Optional[_Iterable[_Union[Hold, _Mapping]]] = ..., locals: _Optional[_Iterable[str]] = ..., scratch: _Optional[_Iterable[str]] = ...) -> None: ...

class Watch(_message.Message):
    __slots__ = ("fields", "replaced_only", "operations")
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    REPLACED_ONLY_FIELD_NUMBER: _ClassVar[int]
    OPERATIONS_FIELD_NUMBER: _ClassVar[int]
    fields: _containers.RepeatedScalarFieldContainer[str]
    replaced_only: bool
    operations: _containers.RepeatedCompositeFieldContainer[Operation]
    def __init__(self, fields: _Optional[_Iterable[str]] = ..., replaced_only: bool = ..., operations: _Optional[_Iterable[_Union[Operation, _Mapping]]] = ...) -> None: ...

class Hold(_message.Message):
    __slots__ = ("field", "box", "advice")
    FIELD_FIELD_NUMBER: _ClassVar[int]
    BOX_FIELD_NUMBER: _ClassVar[int]
    ADVICE_FIELD_NUMBER: _ClassVar[int]
    field: str
    box: _grid_pb2.Box
    advice: str
    def __init__(self, field: _Optional[str] = ..., box: _Optional[_Union[_grid_pb2.Box, _Mapping]] = ..., advice: _Optional[str] = ...) -> None: ...

class LineOperator(_message.Message):
    __slots__ = ("alpha", "first_offset", "weights", "order", "odd", "wall_rows", "built_in", "ends")
    ALPHA_FIELD_NUMBER: _ClassVar[int]
    FIRST_OFFSET_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    ORDER_FIELD_NUMBER: _ClassVar[int]
    ODD_FIELD_NUMBER: _ClassVar[int]
    WALL_ROWS_FIELD_NUMBER: _ClassVar[int]
    BUILT_IN_FIELD_NUMBER: _ClassVar[int]
    ENDS_FIELD_NUMBER: _ClassVar[int]
    alpha: float
    first_offset: int
    weights: _containers.RepeatedScalarFieldContainer[float]
    order: int
    odd: bool
    wall_rows: _containers.RepeatedCompositeFieldContainer[WallRow]
    built_in: str
    ends: _grid_pb2.Ends
    def __init__(self, alpha: _Optional[float] = ..., first_offset: _Optional[int] = ..., weights: _Optional[_Iterable[float]] = ..., order: _Optional[int] = ..., odd: bool = ..., wall_rows: _Optional[_Iterable[_Union[WallRow, _Mapping]]] = ..., built_in: _Optional[str] = ..., ends: _Optional[_Union[_grid_pb2.Ends, _Mapping]] = ...) -> None: ...

class WallRow(_message.Message):
    __slots__ = ("lower", "upper", "weights")
    LOWER_FIELD_NUMBER: _ClassVar[int]
    UPPER_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    lower: float
    upper: float
    weights: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, lower: _Optional[float] = ..., upper: _Optional[float] = ..., weights: _Optional[_Iterable[float]] = ...) -> None: ...

class Operation(_message.Message):
    __slots__ = ("sweep", "poisson", "rotate", "copy", "halo", "reorder", "shift_blend", "redistribute", "transform", "export", "average", "equations", "project", "gather", "probe", "regrid", "scatter", "migrate", "arrange", "lookup", "only_if")
    SWEEP_FIELD_NUMBER: _ClassVar[int]
    POISSON_FIELD_NUMBER: _ClassVar[int]
    ROTATE_FIELD_NUMBER: _ClassVar[int]
    COPY_FIELD_NUMBER: _ClassVar[int]
    HALO_FIELD_NUMBER: _ClassVar[int]
    REORDER_FIELD_NUMBER: _ClassVar[int]
    SHIFT_BLEND_FIELD_NUMBER: _ClassVar[int]
    REDISTRIBUTE_FIELD_NUMBER: _ClassVar[int]
    TRANSFORM_FIELD_NUMBER: _ClassVar[int]
    EXPORT_FIELD_NUMBER: _ClassVar[int]
    IMPORT_FIELD_NUMBER: _ClassVar[int]
    AVERAGE_FIELD_NUMBER: _ClassVar[int]
    EQUATIONS_FIELD_NUMBER: _ClassVar[int]
    PROJECT_FIELD_NUMBER: _ClassVar[int]
    GATHER_FIELD_NUMBER: _ClassVar[int]
    PROBE_FIELD_NUMBER: _ClassVar[int]
    REGRID_FIELD_NUMBER: _ClassVar[int]
    SCATTER_FIELD_NUMBER: _ClassVar[int]
    MIGRATE_FIELD_NUMBER: _ClassVar[int]
    ARRANGE_FIELD_NUMBER: _ClassVar[int]
    LOOKUP_FIELD_NUMBER: _ClassVar[int]
    ONLY_IF_FIELD_NUMBER: _ClassVar[int]
    sweep: Sweep
    poisson: Poisson
    rotate: Rotate
    copy: Copy
    halo: Halo
    reorder: Reorder
    shift_blend: ShiftBlend
    redistribute: Redistribute
    transform: Transform
    export: BufferUse
    average: Average
    equations: Equations
    project: Project
    gather: Gather
    probe: Probe
    regrid: Regrid
    scatter: Scatter
    migrate: Migrate
    arrange: Arrange
    lookup: Lookup
    only_if: str
    def __init__(self, sweep: _Optional[_Union[Sweep, _Mapping]] = ..., poisson: _Optional[_Union[Poisson, _Mapping]] = ..., rotate: _Optional[_Union[Rotate, _Mapping]] = ..., copy: _Optional[_Union[Copy, _Mapping]] = ..., halo: _Optional[_Union[Halo, _Mapping]] = ..., reorder: _Optional[_Union[Reorder, _Mapping]] = ..., shift_blend: _Optional[_Union[ShiftBlend, _Mapping]] = ..., redistribute: _Optional[_Union[Redistribute, _Mapping]] = ..., transform: _Optional[_Union[Transform, _Mapping]] = ..., export: _Optional[_Union[BufferUse, _Mapping]] = ..., average: _Optional[_Union[Average, _Mapping]] = ..., equations: _Optional[_Union[Equations, _Mapping]] = ..., project: _Optional[_Union[Project, _Mapping]] = ..., gather: _Optional[_Union[Gather, _Mapping]] = ..., probe: _Optional[_Union[Probe, _Mapping]] = ..., regrid: _Optional[_Union[Regrid, _Mapping]] = ..., scatter: _Optional[_Union[Scatter, _Mapping]] = ..., migrate: _Optional[_Union[Migrate, _Mapping]] = ..., arrange: _Optional[_Union[Arrange, _Mapping]] = ..., lookup: _Optional[_Union[Lookup, _Mapping]] = ..., only_if: _Optional[str] = ..., **kwargs) -> None: ...

class Sweep(_message.Message):
    __slots__ = ("axis", "stages", "box", "grid_of")
    AXIS_FIELD_NUMBER: _ClassVar[int]
    STAGES_FIELD_NUMBER: _ClassVar[int]
    BOX_FIELD_NUMBER: _ClassVar[int]
    GRID_OF_FIELD_NUMBER: _ClassVar[int]
    axis: _grid_pb2.Axis
    stages: _containers.RepeatedCompositeFieldContainer[Stage]
    box: _grid_pb2.Box
    grid_of: str
    def __init__(self, axis: _Optional[_Union[_grid_pb2.Axis, str]] = ..., stages: _Optional[_Iterable[_Union[Stage, _Mapping]]] = ..., box: _Optional[_Union[_grid_pb2.Box, _Mapping]] = ..., grid_of: _Optional[str] = ...) -> None: ...

class Equations(_message.Message):
    __slots__ = ("stages",)
    STAGES_FIELD_NUMBER: _ClassVar[int]
    stages: _containers.RepeatedCompositeFieldContainer[Stage]
    def __init__(self, stages: _Optional[_Iterable[_Union[Stage, _Mapping]]] = ...) -> None: ...

class Schedule(_message.Message):
    __slots__ = ("passes", "words", "work_fields")
    PASSES_FIELD_NUMBER: _ClassVar[int]
    WORDS_FIELD_NUMBER: _ClassVar[int]
    WORK_FIELDS_FIELD_NUMBER: _ClassVar[int]
    passes: _containers.RepeatedCompositeFieldContainer[Pass]
    words: float
    work_fields: int
    def __init__(self, passes: _Optional[_Iterable[_Union[Pass, _Mapping]]] = ..., words: _Optional[float] = ..., work_fields: _Optional[int] = ...) -> None: ...

class Pass(_message.Message):
    __slots__ = ("kind", "axis", "reads", "writes", "words", "solves")
    KIND_FIELD_NUMBER: _ClassVar[int]
    AXIS_FIELD_NUMBER: _ClassVar[int]
    READS_FIELD_NUMBER: _ClassVar[int]
    WRITES_FIELD_NUMBER: _ClassVar[int]
    WORDS_FIELD_NUMBER: _ClassVar[int]
    SOLVES_FIELD_NUMBER: _ClassVar[int]
    kind: str
    axis: _grid_pb2.Axis
    reads: _containers.RepeatedScalarFieldContainer[str]
    writes: _containers.RepeatedScalarFieldContainer[str]
    words: float
    solves: int
    def __init__(self, kind: _Optional[str] = ..., axis: _Optional[_Union[_grid_pb2.Axis, str]] = ..., reads: _Optional[_Iterable[str]] = ..., writes: _Optional[_Iterable[str]] = ..., words: _Optional[float] = ..., solves: _Optional[int] = ...) -> None: ...

class Stage(_message.Message):
    __slots__ = ("assignments",)
    ASSIGNMENTS_FIELD_NUMBER: _ClassVar[int]
    assignments: _containers.RepeatedCompositeFieldContainer[Assignment]
    def __init__(self, assignments: _Optional[_Iterable[_Union[Assignment, _Mapping]]] = ...) -> None: ...

class Assignment(_message.Message):
    __slots__ = ("target", "expression", "mode")
    TARGET_FIELD_NUMBER: _ClassVar[int]
    EXPRESSION_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    target: str
    expression: str
    mode: Mode
    def __init__(self, target: _Optional[str] = ..., expression: _Optional[str] = ..., mode: _Optional[_Union[Mode, str]] = ...) -> None: ...

class Poisson(_message.Message):
    __slots__ = ("source", "solution")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    SOLUTION_FIELD_NUMBER: _ClassVar[int]
    source: str
    solution: str
    def __init__(self, source: _Optional[str] = ..., solution: _Optional[str] = ...) -> None: ...

class Project(_message.Message):
    __slots__ = ("u", "v", "w", "potential", "sources")
    U_FIELD_NUMBER: _ClassVar[int]
    V_FIELD_NUMBER: _ClassVar[int]
    W_FIELD_NUMBER: _ClassVar[int]
    POTENTIAL_FIELD_NUMBER: _ClassVar[int]
    SOURCES_FIELD_NUMBER: _ClassVar[int]
    u: str
    v: str
    w: str
    potential: str
    sources: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, u: _Optional[str] = ..., v: _Optional[str] = ..., w: _Optional[str] = ..., potential: _Optional[str] = ..., sources: _Optional[_Iterable[str]] = ...) -> None: ...

class Rotate(_message.Message):
    __slots__ = ("fields",)
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    fields: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, fields: _Optional[_Iterable[str]] = ...) -> None: ...

class Copy(_message.Message):
    __slots__ = ("source", "target")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    source: str
    target: str
    def __init__(self, source: _Optional[str] = ..., target: _Optional[str] = ...) -> None: ...

class Halo(_message.Message):
    __slots__ = ("fields", "width", "bounded")
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    BOUNDED_FIELD_NUMBER: _ClassVar[int]
    fields: _containers.RepeatedScalarFieldContainer[str]
    width: _grid_pb2.Index
    bounded: _containers.RepeatedScalarFieldContainer[_grid_pb2.Axis]
    def __init__(self, fields: _Optional[_Iterable[str]] = ..., width: _Optional[_Union[_grid_pb2.Index, _Mapping]] = ..., bounded: _Optional[_Iterable[_Union[_grid_pb2.Axis, str]]] = ...) -> None: ...

class Reorder(_message.Message):
    __slots__ = ("source", "target")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    source: str
    target: str
    def __init__(self, source: _Optional[str] = ..., target: _Optional[str] = ...) -> None: ...

class ShiftBlend(_message.Message):
    __slots__ = ("field", "weights", "start", "offset", "shift")
    FIELD_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    SHIFT_FIELD_NUMBER: _ClassVar[int]
    field: str
    weights: _containers.RepeatedScalarFieldContainer[float]
    start: int
    offset: int
    shift: int
    def __init__(self, field: _Optional[str] = ..., weights: _Optional[_Iterable[float]] = ..., start: _Optional[int] = ..., offset: _Optional[int] = ..., shift: _Optional[int] = ...) -> None: ...

class Redistribute(_message.Message):
    __slots__ = ("source", "target")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    source: str
    target: str
    def __init__(self, source: _Optional[str] = ..., target: _Optional[str] = ...) -> None: ...

class Gather(_message.Message):
    __slots__ = ("sources", "positions", "targets")
    SOURCES_FIELD_NUMBER: _ClassVar[int]
    POSITIONS_FIELD_NUMBER: _ClassVar[int]
    TARGETS_FIELD_NUMBER: _ClassVar[int]
    sources: _containers.RepeatedScalarFieldContainer[str]
    positions: _containers.RepeatedScalarFieldContainer[str]
    targets: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, sources: _Optional[_Iterable[str]] = ..., positions: _Optional[_Iterable[str]] = ..., targets: _Optional[_Iterable[str]] = ...) -> None: ...

class Scatter(_message.Message):
    __slots__ = ("sources", "positions", "targets")
    SOURCES_FIELD_NUMBER: _ClassVar[int]
    POSITIONS_FIELD_NUMBER: _ClassVar[int]
    TARGETS_FIELD_NUMBER: _ClassVar[int]
    sources: _containers.RepeatedScalarFieldContainer[str]
    positions: _containers.RepeatedScalarFieldContainer[str]
    targets: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, sources: _Optional[_Iterable[str]] = ..., positions: _Optional[_Iterable[str]] = ..., targets: _Optional[_Iterable[str]] = ...) -> None: ...

class Migrate(_message.Message):
    __slots__ = ("positions", "carried", "cells_of")
    POSITIONS_FIELD_NUMBER: _ClassVar[int]
    CARRIED_FIELD_NUMBER: _ClassVar[int]
    CELLS_OF_FIELD_NUMBER: _ClassVar[int]
    positions: _containers.RepeatedScalarFieldContainer[str]
    carried: _containers.RepeatedScalarFieldContainer[str]
    cells_of: str
    def __init__(self, positions: _Optional[_Iterable[str]] = ..., carried: _Optional[_Iterable[str]] = ..., cells_of: _Optional[str] = ...) -> None: ...

class Arrange(_message.Message):
    __slots__ = ("numbers", "carried")
    NUMBERS_FIELD_NUMBER: _ClassVar[int]
    CARRIED_FIELD_NUMBER: _ClassVar[int]
    numbers: str
    carried: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, numbers: _Optional[str] = ..., carried: _Optional[_Iterable[str]] = ...) -> None: ...

class Lookup(_message.Message):
    __slots__ = ("table", "shape", "beyond", "map", "target")
    TABLE_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    BEYOND_FIELD_NUMBER: _ClassVar[int]
    MAP_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    table: str
    shape: _grid_pb2.Index
    beyond: float
    map: _containers.RepeatedScalarFieldContainer[str]
    target: str
    def __init__(self, table: _Optional[str] = ..., shape: _Optional[_Union[_grid_pb2.Index, _Mapping]] = ..., beyond: _Optional[float] = ..., map: _Optional[_Iterable[str]] = ..., target: _Optional[str] = ...) -> None: ...

class Probe(_message.Message):
    __slots__ = ("sources", "points", "scalars")
    SOURCES_FIELD_NUMBER: _ClassVar[int]
    POINTS_FIELD_NUMBER: _ClassVar[int]
    SCALARS_FIELD_NUMBER: _ClassVar[int]
    sources: _containers.RepeatedScalarFieldContainer[str]
    points: _containers.RepeatedScalarFieldContainer[float]
    scalars: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, sources: _Optional[_Iterable[str]] = ..., points: _Optional[_Iterable[float]] = ..., scalars: _Optional[_Iterable[str]] = ...) -> None: ...

class Regrid(_message.Message):
    __slots__ = ("source", "target")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    source: str
    target: str
    def __init__(self, source: _Optional[str] = ..., target: _Optional[str] = ...) -> None: ...

class Transform(_message.Message):
    __slots__ = ("source", "target", "kind", "inverse")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    INVERSE_FIELD_NUMBER: _ClassVar[int]
    source: str
    target: str
    kind: TransformKind
    inverse: bool
    def __init__(self, source: _Optional[str] = ..., target: _Optional[str] = ..., kind: _Optional[_Union[TransformKind, str]] = ..., inverse: bool = ...) -> None: ...

class Average(_message.Message):
    __slots__ = ("source", "target", "sum")
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    SUM_FIELD_NUMBER: _ClassVar[int]
    source: str
    target: str
    sum: bool
    def __init__(self, source: _Optional[str] = ..., target: _Optional[str] = ..., sum: bool = ...) -> None: ...

class BufferUse(_message.Message):
    __slots__ = ("buffer",)
    BUFFER_FIELD_NUMBER: _ClassVar[int]
    buffer: str
    def __init__(self, buffer: _Optional[str] = ...) -> None: ...
