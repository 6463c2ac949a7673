from rankd.v1 import fields_pb2 as _fields_pb2
from rankd.v1 import grid_pb2 as _grid_pb2
from rankd.v1 import names_pb2 as _names_pb2
from rankd.v1 import recipe_pb2 as _recipe_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class State(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    STATE_UNSPECIFIED: _ClassVar[State]
    STATE_READY: _ClassVar[State]
    STATE_RUNNING: _ClassVar[State]
    STATE_PAUSED: _ClassVar[State]
    STATE_FINISHED: _ClassVar[State]
    STATE_CANCELLED: _ClassVar[State]
    STATE_FAILED: _ClassVar[State]

class Until(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    UNTIL_UNSPECIFIED: _ClassVar[Until]
    UNTIL_NOW: _ClassVar[Until]
    UNTIL_ENDED: _ClassVar[Until]
    UNTIL_DELETED: _ClassVar[Until]
STATE_UNSPECIFIED: State
STATE_READY: State
STATE_RUNNING: State
STATE_PAUSED: State
STATE_FINISHED: State
STATE_CANCELLED: State
STATE_FAILED: State
UNTIL_UNSPECIFIED: Until
UNTIL_NOW: Until
UNTIL_ENDED: Until
UNTIL_DELETED: Until

class Case(_message.Message):
    __slots__ = ("flow", "shape", "extent", "re", "dt", "steps", "output_every", "integrator", "schemes", "process_grid", "initial_velocity", "forcing", "snapshots", "boundaries", "stretching", "cfl", "species", "immersed_boundary", "body", "seed", "faces", "channel", "cylinder", "boundary_layer", "statistics", "checkpoints", "recipes", "replace_flow", "parameters", "monitors", "terms", "les", "spatial_filter", "filter_alpha", "body_distance", "body_velocity", "body_file", "body_scale", "body_rotation", "body_position", "body_displacement", "body_turn", "film", "tracers")
    class ParametersEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    class MonitorsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    FLOW_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    EXTENT_FIELD_NUMBER: _ClassVar[int]
    RE_FIELD_NUMBER: _ClassVar[int]
    DT_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_EVERY_FIELD_NUMBER: _ClassVar[int]
    INTEGRATOR_FIELD_NUMBER: _ClassVar[int]
    SCHEMES_FIELD_NUMBER: _ClassVar[int]
    PROCESS_GRID_FIELD_NUMBER: _ClassVar[int]
    INITIAL_VELOCITY_FIELD_NUMBER: _ClassVar[int]
    FORCING_FIELD_NUMBER: _ClassVar[int]
    SNAPSHOTS_FIELD_NUMBER: _ClassVar[int]
    BOUNDARIES_FIELD_NUMBER: _ClassVar[int]
    STRETCHING_FIELD_NUMBER: _ClassVar[int]
    CFL_FIELD_NUMBER: _ClassVar[int]
    SPECIES_FIELD_NUMBER: _ClassVar[int]
    IMMERSED_BOUNDARY_FIELD_NUMBER: _ClassVar[int]
    BODY_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    FACES_FIELD_NUMBER: _ClassVar[int]
    CHANNEL_FIELD_NUMBER: _ClassVar[int]
    CYLINDER_FIELD_NUMBER: _ClassVar[int]
    BOUNDARY_LAYER_FIELD_NUMBER: _ClassVar[int]
    STATISTICS_FIELD_NUMBER: _ClassVar[int]
    CHECKPOINTS_FIELD_NUMBER: _ClassVar[int]
    RECIPES_FIELD_NUMBER: _ClassVar[int]
    REPLACE_FLOW_FIELD_NUMBER: _ClassVar[int]
    PARAMETERS_FIELD_NUMBER: _ClassVar[int]
    MONITORS_FIELD_NUMBER: _ClassVar[int]
    TERMS_FIELD_NUMBER: _ClassVar[int]
    LES_FIELD_NUMBER: _ClassVar[int]
    SPATIAL_FILTER_FIELD_NUMBER: _ClassVar[int]
    FILTER_ALPHA_FIELD_NUMBER: _ClassVar[int]
    BODY_DISTANCE_FIELD_NUMBER: _ClassVar[int]
    BODY_VELOCITY_FIELD_NUMBER: _ClassVar[int]
    BODY_FILE_FIELD_NUMBER: _ClassVar[int]
    BODY_SCALE_FIELD_NUMBER: _ClassVar[int]
    BODY_ROTATION_FIELD_NUMBER: _ClassVar[int]
    BODY_POSITION_FIELD_NUMBER: _ClassVar[int]
    BODY_DISPLACEMENT_FIELD_NUMBER: _ClassVar[int]
    BODY_TURN_FIELD_NUMBER: _ClassVar[int]
    FILM_FIELD_NUMBER: _ClassVar[int]
    TRACERS_FIELD_NUMBER: _ClassVar[int]
    flow: str
    shape: _grid_pb2.Index
    extent: _grid_pb2.Extent
    re: float
    dt: float
    steps: int
    output_every: int
    integrator: str
    schemes: _grid_pb2.Schemes
    process_grid: _grid_pb2.Index
    initial_velocity: _recipe_pb2.Vector
    forcing: _recipe_pb2.Vector
    snapshots: SnapshotSettings
    boundaries: _grid_pb2.Boundaries
    stretching: _grid_pb2.Stretching
    cfl: float
    species: _containers.RepeatedCompositeFieldContainer[Species]
    immersed_boundary: bool
    body: str
    seed: int
    faces: _containers.RepeatedCompositeFieldContainer[_recipe_pb2.Face]
    channel: ChannelSettings
    cylinder: CylinderSettings
    boundary_layer: BoundaryLayerSettings
    statistics: StatisticsSettings
    checkpoints: CheckpointSettings
    recipes: _containers.RepeatedCompositeFieldContainer[_recipe_pb2.Recipe]
    replace_flow: bool
    parameters: _containers.ScalarMap[str, float]
    monitors: _containers.ScalarMap[str, str]
    terms: _containers.RepeatedScalarFieldContainer[str]
    les: LesSettings
    spatial_filter: bool
    filter_alpha: float
    body_distance: str
    body_velocity: _recipe_pb2.Vector
    body_file: str
    body_scale: float
    body_rotation: _grid_pb2.Extent
    body_position: _grid_pb2.Extent
    body_displacement: _recipe_pb2.Vector
    body_turn: _recipe_pb2.Vector
    film: FilmSettings
    tracers: TracerSettings
    def __init__(self, flow: _Optional[str] = ..., shape: _Optional[_Union[_grid_pb2.Index, _Mapping]] = ..., extent: _Optional[_Union[_grid_pb2.Extent, _Mapping]] = ..., re: _Optional[float] = ..., dt: _Optional[float] = ..., steps: _Optional[int] = ..., output_every: _Optional[int] = ..., integrator: _Optional[str] = ..., schemes: _Optional[_Union[_grid_pb2.Schemes, _Mapping]] = ..., process_grid: _Optional[_Union[_grid_pb2.Index, _Mapping]] = ..., initial_velocity: _Optional[_Union[_recipe_pb2.Vector, _Mapping]] = ..., forcing: _Optional[_Union[_recipe_pb2.Vector, _Mapping]] = ..., snapshots: _Optional[_Union[SnapshotSettings, _Mapping]] = ..., boundaries: _Optional[_Union[_grid_pb2.Boundaries, _Mapping]] = ..., stretching: _Optional[_Union[_grid_pb2.Stretching, _Mapping]] = ..., cfl: _Optional[float] = ..., species: _Optional[_Iterable[_Union[Species, _Mapping]]] = ..., immersed_boundary: bool = ..., body: _Optional[str] = ..., seed: _Optional[int] = ..., faces: _Optional[_Iterable[_Union[_recipe_pb2.Face, _Mapping]]] = ..., channel: _Optional[_Union[ChannelSettings, _Mapping]] = ..., cylinder: _Optional[_Union[CylinderSettings, _Mapping]] = ..., boundary_layer: _Optional[_Union[BoundaryLayerSettings, _Mapping]] = ..., statistics: _Optional[_Union[StatisticsSettings, _Mapping]] = ..., checkpoints: _Optional[_Union[CheckpointSettings, _Mapping]] = ..., recipes: _Optional[_Iterable[_Union[_recipe_pb2.Recipe, _Mapping]]] = ..., replace_flow: bool = ..., parameters: _Optional[_Mapping[str, float]] = ..., monitors: _Optional[_Mapping[str, str]] = ..., terms: _Optional[_Iterable[str]] = ..., les: _Optional[_Union[LesSettings, _Mapping]] = ..., spatial_filter: bool = ..., filter_alpha: _Optional[float] = ..., body_distance: _Optional[str] = ..., body_velocity: _Optional[_Union[_recipe_pb2.Vector, _Mapping]] = ..., body_file: _Optional[str] = ..., body_scale: _Optional[float] = ..., body_rotation: _Optional[_Union[_grid_pb2.Extent, _Mapping]] = ..., body_position: _Optional[_Union[_grid_pb2.Extent, _Mapping]] = ..., body_displacement: _Optional[_Union[_recipe_pb2.Vector, _Mapping]] = ..., body_turn: _Optional[_Union[_recipe_pb2.Vector, _Mapping]] = ..., film: _Optional[_Union[FilmSettings, _Mapping]] = ..., tracers: _Optional[_Union[TracerSettings, _Mapping]] = ...) -> None: ...

class LesSettings(_message.Message):
    __slots__ = ("model", "smagorinsky_constant", "wall_damping", "wall_damping_power", "karman", "roughness", "wale_constant")
    MODEL_FIELD_NUMBER: _ClassVar[int]
    SMAGORINSKY_CONSTANT_FIELD_NUMBER: _ClassVar[int]
    WALL_DAMPING_FIELD_NUMBER: _ClassVar[int]
    WALL_DAMPING_POWER_FIELD_NUMBER: _ClassVar[int]
    KARMAN_FIELD_NUMBER: _ClassVar[int]
    ROUGHNESS_FIELD_NUMBER: _ClassVar[int]
    WALE_CONSTANT_FIELD_NUMBER: _ClassVar[int]
    model: str
    smagorinsky_constant: float
    wall_damping: bool
    wall_damping_power: float
    karman: float
    roughness: float
    wale_constant: float
    def __init__(self, model: _Optional[str] = ..., smagorinsky_constant: _Optional[float] = ..., wall_damping: bool = ..., wall_damping_power: _Optional[float] = ..., karman: _Optional[float] = ..., roughness: _Optional[float] = ..., wale_constant: _Optional[float] = ...) -> None: ...

class TracerSettings(_message.Message):
    __slots__ = ("count", "positions", "response_time", "gravity")
    COUNT_FIELD_NUMBER: _ClassVar[int]
    POSITIONS_FIELD_NUMBER: _ClassVar[int]
    RESPONSE_TIME_FIELD_NUMBER: _ClassVar[int]
    GRAVITY_FIELD_NUMBER: _ClassVar[int]
    count: int
    positions: _containers.RepeatedScalarFieldContainer[str]
    response_time: float
    gravity: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, count: _Optional[int] = ..., positions: _Optional[_Iterable[str]] = ..., response_time: _Optional[float] = ..., gravity: _Optional[_Iterable[float]] = ...) -> None: ...

class CheckpointSettings(_message.Message):
    __slots__ = ("every", "prefix", "keep", "keep_all")
    EVERY_FIELD_NUMBER: _ClassVar[int]
    PREFIX_FIELD_NUMBER: _ClassVar[int]
    KEEP_FIELD_NUMBER: _ClassVar[int]
    KEEP_ALL_FIELD_NUMBER: _ClassVar[int]
    every: int
    prefix: str
    keep: int
    keep_all: bool
    def __init__(self, every: _Optional[int] = ..., prefix: _Optional[str] = ..., keep: _Optional[int] = ..., keep_all: bool = ...) -> None: ...

class Species(_message.Message):
    __slots__ = ("prandtl", "initial", "source")
    PRANDTL_FIELD_NUMBER: _ClassVar[int]
    INITIAL_FIELD_NUMBER: _ClassVar[int]
    SOURCE_FIELD_NUMBER: _ClassVar[int]
    prandtl: float
    initial: str
    source: str
    def __init__(self, prandtl: _Optional[float] = ..., initial: _Optional[str] = ..., source: _Optional[str] = ...) -> None: ...

class ChannelSettings(_message.Message):
    __slots__ = ("initial_noise", "wall_noise", "rotation_rate", "rotation_steps", "u_bulk", "pressure_gradient")
    INITIAL_NOISE_FIELD_NUMBER: _ClassVar[int]
    WALL_NOISE_FIELD_NUMBER: _ClassVar[int]
    ROTATION_RATE_FIELD_NUMBER: _ClassVar[int]
    ROTATION_STEPS_FIELD_NUMBER: _ClassVar[int]
    U_BULK_FIELD_NUMBER: _ClassVar[int]
    PRESSURE_GRADIENT_FIELD_NUMBER: _ClassVar[int]
    initial_noise: _containers.RepeatedScalarFieldContainer[float]
    wall_noise: _containers.RepeatedScalarFieldContainer[float]
    rotation_rate: float
    rotation_steps: int
    u_bulk: float
    pressure_gradient: float
    def __init__(self, initial_noise: _Optional[_Iterable[float]] = ..., wall_noise: _Optional[_Iterable[float]] = ..., rotation_rate: _Optional[float] = ..., rotation_steps: _Optional[int] = ..., u_bulk: _Optional[float] = ..., pressure_gradient: _Optional[float] = ...) -> None: ...

class CylinderSettings(_message.Message):
    __slots__ = ("initial_noise", "inlet_noise", "centre", "radius")
    INITIAL_NOISE_FIELD_NUMBER: _ClassVar[int]
    INLET_NOISE_FIELD_NUMBER: _ClassVar[int]
    CENTRE_FIELD_NUMBER: _ClassVar[int]
    RADIUS_FIELD_NUMBER: _ClassVar[int]
    initial_noise: _containers.RepeatedScalarFieldContainer[float]
    inlet_noise: _containers.RepeatedScalarFieldContainer[float]
    centre: _containers.RepeatedScalarFieldContainer[float]
    radius: float
    def __init__(self, initial_noise: _Optional[_Iterable[float]] = ..., inlet_noise: _Optional[_Iterable[float]] = ..., centre: _Optional[_Iterable[float]] = ..., radius: _Optional[float] = ...) -> None: ...

class BoundaryLayerSettings(_message.Message):
    __slots__ = ("friction_velocity", "depth", "roughness", "karman", "sampling_height", "initial_noise", "seed", "pressure_gradient", "coriolis", "coriolis_frequency", "geostrophic_wind", "mass_conserve", "u_bulk", "damping", "shifted_periodic", "profile_start", "profile_file")
    FRICTION_VELOCITY_FIELD_NUMBER: _ClassVar[int]
    DEPTH_FIELD_NUMBER: _ClassVar[int]
    ROUGHNESS_FIELD_NUMBER: _ClassVar[int]
    KARMAN_FIELD_NUMBER: _ClassVar[int]
    SAMPLING_HEIGHT_FIELD_NUMBER: _ClassVar[int]
    INITIAL_NOISE_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    PRESSURE_GRADIENT_FIELD_NUMBER: _ClassVar[int]
    CORIOLIS_FIELD_NUMBER: _ClassVar[int]
    CORIOLIS_FREQUENCY_FIELD_NUMBER: _ClassVar[int]
    GEOSTROPHIC_WIND_FIELD_NUMBER: _ClassVar[int]
    MASS_CONSERVE_FIELD_NUMBER: _ClassVar[int]
    U_BULK_FIELD_NUMBER: _ClassVar[int]
    DAMPING_FIELD_NUMBER: _ClassVar[int]
    SHIFTED_PERIODIC_FIELD_NUMBER: _ClassVar[int]
    PROFILE_START_FIELD_NUMBER: _ClassVar[int]
    PROFILE_FILE_FIELD_NUMBER: _ClassVar[int]
    friction_velocity: float
    depth: float
    roughness: float
    karman: float
    sampling_height: float
    initial_noise: _containers.RepeatedScalarFieldContainer[float]
    seed: int
    pressure_gradient: bool
    coriolis: bool
    coriolis_frequency: float
    geostrophic_wind: _containers.RepeatedScalarFieldContainer[float]
    mass_conserve: bool
    u_bulk: float
    damping: bool
    shifted_periodic: bool
    profile_start: int
    profile_file: str
    def __init__(self, friction_velocity: _Optional[float] = ..., depth: _Optional[float] = ..., roughness: _Optional[float] = ..., karman: _Optional[float] = ..., sampling_height: _Optional[float] = ..., initial_noise: _Optional[_Iterable[float]] = ..., seed: _Optional[int] = ..., pressure_gradient: bool = ..., coriolis: bool = ..., coriolis_frequency: _Optional[float] = ..., geostrophic_wind: _Optional[_Iterable[float]] = ..., mass_conserve: bool = ..., u_bulk: _Optional[float] = ..., damping: bool = ..., shifted_periodic: bool = ..., profile_start: _Optional[int] = ..., profile_file: _Optional[str] = ...) -> None: ...

class StatisticsSettings(_message.Message):
    __slots__ = ("first_step", "every", "output_every", "prefix", "probes", "budget", "wall_units")
    FIRST_STEP_FIELD_NUMBER: _ClassVar[int]
    EVERY_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_EVERY_FIELD_NUMBER: _ClassVar[int]
    PREFIX_FIELD_NUMBER: _ClassVar[int]
    PROBES_FIELD_NUMBER: _ClassVar[int]
    BUDGET_FIELD_NUMBER: _ClassVar[int]
    WALL_UNITS_FIELD_NUMBER: _ClassVar[int]
    first_step: int
    every: int
    output_every: int
    prefix: str
    probes: _containers.RepeatedCompositeFieldContainer[_grid_pb2.Extent]
    budget: bool
    wall_units: str
    def __init__(self, first_step: _Optional[int] = ..., every: _Optional[int] = ..., output_every: _Optional[int] = ..., prefix: _Optional[str] = ..., probes: _Optional[_Iterable[_Union[_grid_pb2.Extent, _Mapping]]] = ..., budget: bool = ..., wall_units: _Optional[str] = ...) -> None: ...

class FilmSettings(_message.Message):
    __slots__ = ("every", "field", "normal", "position", "range", "fps")
    EVERY_FIELD_NUMBER: _ClassVar[int]
    FIELD_FIELD_NUMBER: _ClassVar[int]
    NORMAL_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    RANGE_FIELD_NUMBER: _ClassVar[int]
    FPS_FIELD_NUMBER: _ClassVar[int]
    every: int
    field: str
    normal: str
    position: float
    range: _containers.RepeatedScalarFieldContainer[float]
    fps: int
    def __init__(self, every: _Optional[int] = ..., field: _Optional[str] = ..., normal: _Optional[str] = ..., position: _Optional[float] = ..., range: _Optional[_Iterable[float]] = ..., fps: _Optional[int] = ...) -> None: ...

class SnapshotSettings(_message.Message):
    __slots__ = ("every", "prefix", "stride", "single_precision", "fields")
    EVERY_FIELD_NUMBER: _ClassVar[int]
    PREFIX_FIELD_NUMBER: _ClassVar[int]
    STRIDE_FIELD_NUMBER: _ClassVar[int]
    SINGLE_PRECISION_FIELD_NUMBER: _ClassVar[int]
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    every: int
    prefix: str
    stride: _grid_pb2.Index
    single_precision: bool
    fields: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, every: _Optional[int] = ..., prefix: _Optional[str] = ..., stride: _Optional[_Union[_grid_pb2.Index, _Mapping]] = ..., single_precision: bool = ..., fields: _Optional[_Iterable[str]] = ...) -> None: ...

class CaseFile(_message.Message):
    __slots__ = ("name", "text", "content")
    NAME_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    name: str
    text: str
    content: bytes
    def __init__(self, name: _Optional[str] = ..., text: _Optional[str] = ..., content: _Optional[bytes] = ...) -> None: ...

class Status(_message.Message):
    __slots__ = ("state", "step", "time", "last_step", "seconds_per_step", "failure", "rows", "rewinds", "failed_members", "tracers")
    STATE_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    LAST_STEP_FIELD_NUMBER: _ClassVar[int]
    SECONDS_PER_STEP_FIELD_NUMBER: _ClassVar[int]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    REWINDS_FIELD_NUMBER: _ClassVar[int]
    FAILED_MEMBERS_FIELD_NUMBER: _ClassVar[int]
    TRACERS_FIELD_NUMBER: _ClassVar[int]
    state: State
    step: int
    time: float
    last_step: int
    seconds_per_step: float
    failure: str
    rows: int
    rewinds: int
    failed_members: _containers.RepeatedScalarFieldContainer[int]
    tracers: int
    def __init__(self, state: _Optional[_Union[State, str]] = ..., step: _Optional[int] = ..., time: _Optional[float] = ..., last_step: _Optional[int] = ..., seconds_per_step: _Optional[float] = ..., failure: _Optional[str] = ..., rows: _Optional[int] = ..., rewinds: _Optional[int] = ..., failed_members: _Optional[_Iterable[int]] = ..., tracers: _Optional[int] = ...) -> None: ...

class Simulation(_message.Message):
    __slots__ = ("name", "case", "status", "grid", "fields", "directory", "notes", "monitors", "members")
    class FieldsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _grid_pb2.Field
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_grid_pb2.Field, _Mapping]] = ...) -> None: ...
    NAME_FIELD_NUMBER: _ClassVar[int]
    CASE_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    GRID_FIELD_NUMBER: _ClassVar[int]
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    DIRECTORY_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    MONITORS_FIELD_NUMBER: _ClassVar[int]
    MEMBERS_FIELD_NUMBER: _ClassVar[int]
    name: str
    case: Case
    status: Status
    grid: _grid_pb2.Grid
    fields: _containers.MessageMap[str, _grid_pb2.Field]
    directory: str
    notes: _containers.RepeatedScalarFieldContainer[str]
    monitors: _containers.RepeatedScalarFieldContainer[str]
    members: int
    def __init__(self, name: _Optional[str] = ..., case: _Optional[_Union[Case, _Mapping]] = ..., status: _Optional[_Union[Status, _Mapping]] = ..., grid: _Optional[_Union[_grid_pb2.Grid, _Mapping]] = ..., fields: _Optional[_Mapping[str, _grid_pb2.Field]] = ..., directory: _Optional[str] = ..., notes: _Optional[_Iterable[str]] = ..., monitors: _Optional[_Iterable[str]] = ..., members: _Optional[int] = ...) -> None: ...

class MonitorRow(_message.Message):
    __slots__ = ("step", "time", "enstrophy", "div_u_max", "div_u_mean", "kinetic_energy", "probes", "monitors", "member")
    class MonitorsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    STEP_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    ENSTROPHY_FIELD_NUMBER: _ClassVar[int]
    DIV_U_MAX_FIELD_NUMBER: _ClassVar[int]
    DIV_U_MEAN_FIELD_NUMBER: _ClassVar[int]
    KINETIC_ENERGY_FIELD_NUMBER: _ClassVar[int]
    PROBES_FIELD_NUMBER: _ClassVar[int]
    MONITORS_FIELD_NUMBER: _ClassVar[int]
    MEMBER_FIELD_NUMBER: _ClassVar[int]
    step: int
    time: float
    enstrophy: float
    div_u_max: float
    div_u_mean: float
    kinetic_energy: float
    probes: _containers.RepeatedScalarFieldContainer[float]
    monitors: _containers.ScalarMap[str, float]
    member: int
    def __init__(self, step: _Optional[int] = ..., time: _Optional[float] = ..., enstrophy: _Optional[float] = ..., div_u_max: _Optional[float] = ..., div_u_mean: _Optional[float] = ..., kinetic_energy: _Optional[float] = ..., probes: _Optional[_Iterable[float]] = ..., monitors: _Optional[_Mapping[str, float]] = ..., member: _Optional[int] = ...) -> None: ...

class CreateSimulationRequest(_message.Message):
    __slots__ = ("name", "file", "case", "data_type", "decomposition", "directory", "initial_velocity", "checkpoint", "members", "vary", "body_upload", "offers_body_file")
    NAME_FIELD_NUMBER: _ClassVar[int]
    FILE_FIELD_NUMBER: _ClassVar[int]
    CASE_FIELD_NUMBER: _ClassVar[int]
    DATA_TYPE_FIELD_NUMBER: _ClassVar[int]
    DECOMPOSITION_FIELD_NUMBER: _ClassVar[int]
    DIRECTORY_FIELD_NUMBER: _ClassVar[int]
    INITIAL_VELOCITY_FIELD_NUMBER: _ClassVar[int]
    CHECKPOINT_FIELD_NUMBER: _ClassVar[int]
    MEMBERS_FIELD_NUMBER: _ClassVar[int]
    VARY_FIELD_NUMBER: _ClassVar[int]
    BODY_UPLOAD_FIELD_NUMBER: _ClassVar[int]
    OFFERS_BODY_FILE_FIELD_NUMBER: _ClassVar[int]
    name: str
    file: CaseFile
    case: Case
    data_type: _grid_pb2.DataType
    decomposition: _grid_pb2.Decomposition
    directory: str
    initial_velocity: _recipe_pb2.Vector
    checkpoint: str
    members: _containers.RepeatedCompositeFieldContainer[Case]
    vary: _containers.RepeatedScalarFieldContainer[str]
    body_upload: str
    offers_body_file: bool
    def __init__(self, name: _Optional[str] = ..., file: _Optional[_Union[CaseFile, _Mapping]] = ..., case: _Optional[_Union[Case, _Mapping]] = ..., data_type: _Optional[_Union[_grid_pb2.DataType, str]] = ..., decomposition: _Optional[_Union[_grid_pb2.Decomposition, _Mapping]] = ..., directory: _Optional[str] = ..., initial_velocity: _Optional[_Union[_recipe_pb2.Vector, _Mapping]] = ..., checkpoint: _Optional[str] = ..., members: _Optional[_Iterable[_Union[Case, _Mapping]]] = ..., vary: _Optional[_Iterable[str]] = ..., body_upload: _Optional[str] = ..., offers_body_file: bool = ...) -> None: ...

class CreateSimulationResponse(_message.Message):
    __slots__ = ("simulation", "wanted_body_file")
    SIMULATION_FIELD_NUMBER: _ClassVar[int]
    WANTED_BODY_FILE_FIELD_NUMBER: _ClassVar[int]
    simulation: Simulation
    wanted_body_file: str
    def __init__(self, simulation: _Optional[_Union[Simulation, _Mapping]] = ..., wanted_body_file: _Optional[str] = ...) -> None: ...

class SendBodyFileRequest(_message.Message):
    __slots__ = ("upload", "offset", "content", "name")
    UPLOAD_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    upload: str
    offset: int
    content: bytes
    name: str
    def __init__(self, upload: _Optional[str] = ..., offset: _Optional[int] = ..., content: _Optional[bytes] = ..., name: _Optional[str] = ...) -> None: ...

class SendBodyFileResponse(_message.Message):
    __slots__ = ("upload",)
    UPLOAD_FIELD_NUMBER: _ClassVar[int]
    upload: str
    def __init__(self, upload: _Optional[str] = ...) -> None: ...

class RunSimulationRequest(_message.Message):
    __slots__ = ("name", "steps")
    NAME_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    name: str
    steps: int
    def __init__(self, name: _Optional[str] = ..., steps: _Optional[int] = ...) -> None: ...

class RunSimulationResponse(_message.Message):
    __slots__ = ("status",)
    STATUS_FIELD_NUMBER: _ClassVar[int]
    status: Status
    def __init__(self, status: _Optional[_Union[Status, _Mapping]] = ...) -> None: ...

class WatchSimulationRequest(_message.Message):
    __slots__ = ("name", "first_row", "until")
    NAME_FIELD_NUMBER: _ClassVar[int]
    FIRST_ROW_FIELD_NUMBER: _ClassVar[int]
    UNTIL_FIELD_NUMBER: _ClassVar[int]
    name: str
    first_row: int
    until: Until
    def __init__(self, name: _Optional[str] = ..., first_row: _Optional[int] = ..., until: _Optional[_Union[Until, str]] = ...) -> None: ...

class WatchSimulationResponse(_message.Message):
    __slots__ = ("rows", "status")
    ROWS_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    rows: _containers.RepeatedCompositeFieldContainer[MonitorRow]
    status: Status
    def __init__(self, rows: _Optional[_Iterable[_Union[MonitorRow, _Mapping]]] = ..., status: _Optional[_Union[Status, _Mapping]] = ...) -> None: ...

class PauseSimulationRequest(_message.Message):
    __slots__ = ("name",)
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class PauseSimulationResponse(_message.Message):
    __slots__ = ("status",)
    STATUS_FIELD_NUMBER: _ClassVar[int]
    status: Status
    def __init__(self, status: _Optional[_Union[Status, _Mapping]] = ...) -> None: ...

class ResumeSimulationRequest(_message.Message):
    __slots__ = ("name",)
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class ResumeSimulationResponse(_message.Message):
    __slots__ = ("status",)
    STATUS_FIELD_NUMBER: _ClassVar[int]
    status: Status
    def __init__(self, status: _Optional[_Union[Status, _Mapping]] = ...) -> None: ...

class CancelSimulationRequest(_message.Message):
    __slots__ = ("name",)
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class CancelSimulationResponse(_message.Message):
    __slots__ = ("status",)
    STATUS_FIELD_NUMBER: _ClassVar[int]
    status: Status
    def __init__(self, status: _Optional[_Union[Status, _Mapping]] = ...) -> None: ...

class SteerSimulationRequest(_message.Message):
    __slots__ = ("name", "dt", "re", "forcing", "parameters", "members")
    class ParametersEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    NAME_FIELD_NUMBER: _ClassVar[int]
    DT_FIELD_NUMBER: _ClassVar[int]
    RE_FIELD_NUMBER: _ClassVar[int]
    FORCING_FIELD_NUMBER: _ClassVar[int]
    PARAMETERS_FIELD_NUMBER: _ClassVar[int]
    MEMBERS_FIELD_NUMBER: _ClassVar[int]
    name: str
    dt: float
    re: float
    forcing: _recipe_pb2.Vector
    parameters: _containers.ScalarMap[str, float]
    members: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, name: _Optional[str] = ..., dt: _Optional[float] = ..., re: _Optional[float] = ..., forcing: _Optional[_Union[_recipe_pb2.Vector, _Mapping]] = ..., parameters: _Optional[_Mapping[str, float]] = ..., members: _Optional[_Iterable[int]] = ...) -> None: ...

class SteerSimulationResponse(_message.Message):
    __slots__ = ("status",)
    STATUS_FIELD_NUMBER: _ClassVar[int]
    status: Status
    def __init__(self, status: _Optional[_Union[Status, _Mapping]] = ...) -> None: ...

class AdvanceSimulationRequest(_message.Message):
    __slots__ = ("name", "steps", "parameters", "planes", "observe", "as_data", "imports", "exports", "on_device", "grid", "member_parameters", "places_if_large")
    class ParametersEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    class PlanesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _grid_pb2.Array
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_grid_pb2.Array, _Mapping]] = ...) -> None: ...
    class ObserveEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    class MemberParametersEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _grid_pb2.MemberValues
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_grid_pb2.MemberValues, _Mapping]] = ...) -> None: ...
    NAME_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    PARAMETERS_FIELD_NUMBER: _ClassVar[int]
    PLANES_FIELD_NUMBER: _ClassVar[int]
    OBSERVE_FIELD_NUMBER: _ClassVar[int]
    AS_DATA_FIELD_NUMBER: _ClassVar[int]
    IMPORTS_FIELD_NUMBER: _ClassVar[int]
    EXPORTS_FIELD_NUMBER: _ClassVar[int]
    ON_DEVICE_FIELD_NUMBER: _ClassVar[int]
    GRID_FIELD_NUMBER: _ClassVar[int]
    MEMBER_PARAMETERS_FIELD_NUMBER: _ClassVar[int]
    PLACES_IF_LARGE_FIELD_NUMBER: _ClassVar[int]
    name: str
    steps: int
    parameters: _containers.ScalarMap[str, float]
    planes: _containers.MessageMap[str, _grid_pb2.Array]
    observe: _containers.ScalarMap[str, str]
    as_data: bool
    imports: _containers.RepeatedScalarFieldContainer[str]
    exports: _containers.RepeatedScalarFieldContainer[str]
    on_device: bool
    grid: str
    member_parameters: _containers.MessageMap[str, _grid_pb2.MemberValues]
    places_if_large: bool
    def __init__(self, name: _Optional[str] = ..., steps: _Optional[int] = ..., parameters: _Optional[_Mapping[str, float]] = ..., planes: _Optional[_Mapping[str, _grid_pb2.Array]] = ..., observe: _Optional[_Mapping[str, str]] = ..., as_data: bool = ..., imports: _Optional[_Iterable[str]] = ..., exports: _Optional[_Iterable[str]] = ..., on_device: bool = ..., grid: _Optional[str] = ..., member_parameters: _Optional[_Mapping[str, _grid_pb2.MemberValues]] = ..., places_if_large: bool = ...) -> None: ...

class AdvanceSimulationResponse(_message.Message):
    __slots__ = ("status", "numbers", "arrays", "places")
    class NumbersEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: float
        def __init__(self, key: _Optional[str] = ..., value: _Optional[float] = ...) -> None: ...
    class ArraysEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _grid_pb2.Array
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_grid_pb2.Array, _Mapping]] = ...) -> None: ...
    class PlacesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Place
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Place, _Mapping]] = ...) -> None: ...
    STATUS_FIELD_NUMBER: _ClassVar[int]
    NUMBERS_FIELD_NUMBER: _ClassVar[int]
    ARRAYS_FIELD_NUMBER: _ClassVar[int]
    PLACES_FIELD_NUMBER: _ClassVar[int]
    status: Status
    numbers: _containers.ScalarMap[str, float]
    arrays: _containers.MessageMap[str, _grid_pb2.Array]
    places: _containers.MessageMap[str, Place]
    def __init__(self, status: _Optional[_Union[Status, _Mapping]] = ..., numbers: _Optional[_Mapping[str, float]] = ..., arrays: _Optional[_Mapping[str, _grid_pb2.Array]] = ..., places: _Optional[_Mapping[str, Place]] = ...) -> None: ...

class Place(_message.Message):
    __slots__ = ("field", "points", "array")
    FIELD_FIELD_NUMBER: _ClassVar[int]
    POINTS_FIELD_NUMBER: _ClassVar[int]
    ARRAY_FIELD_NUMBER: _ClassVar[int]
    field: _grid_pb2.Field
    points: _fields_pb2.FieldRead
    array: _grid_pb2.Array
    def __init__(self, field: _Optional[_Union[_grid_pb2.Field, _Mapping]] = ..., points: _Optional[_Union[_fields_pb2.FieldRead, _Mapping]] = ..., array: _Optional[_Union[_grid_pb2.Array, _Mapping]] = ...) -> None: ...

class SaveStateRequest(_message.Message):
    __slots__ = ("name", "session")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SESSION_FIELD_NUMBER: _ClassVar[int]
    name: str
    session: str
    def __init__(self, name: _Optional[str] = ..., session: _Optional[str] = ...) -> None: ...

class SaveStateResponse(_message.Message):
    __slots__ = ("state", "status")
    STATE_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    state: str
    status: Status
    def __init__(self, state: _Optional[str] = ..., status: _Optional[_Union[Status, _Mapping]] = ...) -> None: ...

class RestoreStateRequest(_message.Message):
    __slots__ = ("name", "state")
    NAME_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    name: str
    state: str
    def __init__(self, name: _Optional[str] = ..., state: _Optional[str] = ...) -> None: ...

class RestoreStateResponse(_message.Message):
    __slots__ = ("status",)
    STATUS_FIELD_NUMBER: _ClassVar[int]
    status: Status
    def __init__(self, status: _Optional[_Union[Status, _Mapping]] = ...) -> None: ...

class FreeStateRequest(_message.Message):
    __slots__ = ("state",)
    STATE_FIELD_NUMBER: _ClassVar[int]
    state: str
    def __init__(self, state: _Optional[str] = ...) -> None: ...

class FreeStateResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class CheckpointSimulationRequest(_message.Message):
    __slots__ = ("name",)
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class CheckpointSimulationResponse(_message.Message):
    __slots__ = ("status", "path")
    STATUS_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    status: Status
    path: str
    def __init__(self, status: _Optional[_Union[Status, _Mapping]] = ..., path: _Optional[str] = ...) -> None: ...

class AddTracersRequest(_message.Message):
    __slots__ = ("name", "positions", "response_times", "gravity", "velocities")
    NAME_FIELD_NUMBER: _ClassVar[int]
    POSITIONS_FIELD_NUMBER: _ClassVar[int]
    RESPONSE_TIMES_FIELD_NUMBER: _ClassVar[int]
    GRAVITY_FIELD_NUMBER: _ClassVar[int]
    VELOCITIES_FIELD_NUMBER: _ClassVar[int]
    name: str
    positions: _containers.RepeatedScalarFieldContainer[float]
    response_times: _containers.RepeatedScalarFieldContainer[float]
    gravity: _grid_pb2.Extent
    velocities: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, name: _Optional[str] = ..., positions: _Optional[_Iterable[float]] = ..., response_times: _Optional[_Iterable[float]] = ..., gravity: _Optional[_Union[_grid_pb2.Extent, _Mapping]] = ..., velocities: _Optional[_Iterable[float]] = ...) -> None: ...

class AddTracersResponse(_message.Message):
    __slots__ = ("status",)
    STATUS_FIELD_NUMBER: _ClassVar[int]
    status: Status
    def __init__(self, status: _Optional[_Union[Status, _Mapping]] = ...) -> None: ...

class ReadTracersRequest(_message.Message):
    __slots__ = ("name", "positions_only")
    NAME_FIELD_NUMBER: _ClassVar[int]
    POSITIONS_ONLY_FIELD_NUMBER: _ClassVar[int]
    name: str
    positions_only: bool
    def __init__(self, name: _Optional[str] = ..., positions_only: bool = ...) -> None: ...

class ReadTracersResponse(_message.Message):
    __slots__ = ("step", "time", "positions", "unwrapped", "velocities", "left")
    STEP_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    POSITIONS_FIELD_NUMBER: _ClassVar[int]
    UNWRAPPED_FIELD_NUMBER: _ClassVar[int]
    VELOCITIES_FIELD_NUMBER: _ClassVar[int]
    LEFT_FIELD_NUMBER: _ClassVar[int]
    step: int
    time: float
    positions: _containers.RepeatedScalarFieldContainer[float]
    unwrapped: _containers.RepeatedScalarFieldContainer[float]
    velocities: _containers.RepeatedScalarFieldContainer[float]
    left: _containers.RepeatedScalarFieldContainer[bool]
    def __init__(self, step: _Optional[int] = ..., time: _Optional[float] = ..., positions: _Optional[_Iterable[float]] = ..., unwrapped: _Optional[_Iterable[float]] = ..., velocities: _Optional[_Iterable[float]] = ..., left: _Optional[_Iterable[bool]] = ...) -> None: ...

class GetProfilesRequest(_message.Message):
    __slots__ = ("name", "wall_units")
    NAME_FIELD_NUMBER: _ClassVar[int]
    WALL_UNITS_FIELD_NUMBER: _ClassVar[int]
    name: str
    wall_units: str
    def __init__(self, name: _Optional[str] = ..., wall_units: _Optional[str] = ...) -> None: ...

class GetProfilesResponse(_message.Message):
    __slots__ = ("step", "samples", "profiles")
    STEP_FIELD_NUMBER: _ClassVar[int]
    SAMPLES_FIELD_NUMBER: _ClassVar[int]
    PROFILES_FIELD_NUMBER: _ClassVar[int]
    step: int
    samples: int
    profiles: _containers.RepeatedCompositeFieldContainer[Profile]
    def __init__(self, step: _Optional[int] = ..., samples: _Optional[int] = ..., profiles: _Optional[_Iterable[_Union[Profile, _Mapping]]] = ...) -> None: ...

class Profile(_message.Message):
    __slots__ = ("name", "values")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    name: str
    values: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, name: _Optional[str] = ..., values: _Optional[_Iterable[float]] = ...) -> None: ...

class EvaluateSimulationRequest(_message.Message):
    __slots__ = ("name", "expression", "field")
    NAME_FIELD_NUMBER: _ClassVar[int]
    EXPRESSION_FIELD_NUMBER: _ClassVar[int]
    FIELD_FIELD_NUMBER: _ClassVar[int]
    name: str
    expression: str
    field: str
    def __init__(self, name: _Optional[str] = ..., expression: _Optional[str] = ..., field: _Optional[str] = ...) -> None: ...

class EvaluateSimulationResponse(_message.Message):
    __slots__ = ("status",)
    STATUS_FIELD_NUMBER: _ClassVar[int]
    status: Status
    def __init__(self, status: _Optional[_Union[Status, _Mapping]] = ...) -> None: ...

class GetSimulationRequest(_message.Message):
    __slots__ = ("name",)
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class GetSimulationResponse(_message.Message):
    __slots__ = ("simulation",)
    SIMULATION_FIELD_NUMBER: _ClassVar[int]
    simulation: Simulation
    def __init__(self, simulation: _Optional[_Union[Simulation, _Mapping]] = ...) -> None: ...

class ListSimulationsRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListSimulationsResponse(_message.Message):
    __slots__ = ("simulations",)
    SIMULATIONS_FIELD_NUMBER: _ClassVar[int]
    simulations: _containers.RepeatedCompositeFieldContainer[Simulation]
    def __init__(self, simulations: _Optional[_Iterable[_Union[Simulation, _Mapping]]] = ...) -> None: ...

class DeleteSimulationRequest(_message.Message):
    __slots__ = ("name",)
    NAME_FIELD_NUMBER: _ClassVar[int]
    name: str
    def __init__(self, name: _Optional[str] = ...) -> None: ...

class DeleteSimulationResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Member(_message.Message):
    __slots__ = ("case", "step", "time", "failure")
    CASE_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    case: Case
    step: int
    time: float
    failure: str
    def __init__(self, case: _Optional[_Union[Case, _Mapping]] = ..., step: _Optional[int] = ..., time: _Optional[float] = ..., failure: _Optional[str] = ...) -> None: ...

class GetMembersRequest(_message.Message):
    __slots__ = ("name", "with_cases")
    NAME_FIELD_NUMBER: _ClassVar[int]
    WITH_CASES_FIELD_NUMBER: _ClassVar[int]
    name: str
    with_cases: bool
    def __init__(self, name: _Optional[str] = ..., with_cases: bool = ...) -> None: ...

class GetMembersResponse(_message.Message):
    __slots__ = ("members",)
    MEMBERS_FIELD_NUMBER: _ClassVar[int]
    members: _containers.RepeatedCompositeFieldContainer[Member]
    def __init__(self, members: _Optional[_Iterable[_Union[Member, _Mapping]]] = ...) -> None: ...

class ResetMembersRequest(_message.Message):
    __slots__ = ("name", "members", "cases", "seeds", "parameters", "state", "sources")
    class ParametersEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _grid_pb2.MemberValues
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_grid_pb2.MemberValues, _Mapping]] = ...) -> None: ...
    NAME_FIELD_NUMBER: _ClassVar[int]
    MEMBERS_FIELD_NUMBER: _ClassVar[int]
    CASES_FIELD_NUMBER: _ClassVar[int]
    SEEDS_FIELD_NUMBER: _ClassVar[int]
    PARAMETERS_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    SOURCES_FIELD_NUMBER: _ClassVar[int]
    name: str
    members: _containers.RepeatedScalarFieldContainer[int]
    cases: _containers.RepeatedCompositeFieldContainer[Case]
    seeds: _containers.RepeatedScalarFieldContainer[int]
    parameters: _containers.MessageMap[str, _grid_pb2.MemberValues]
    state: str
    sources: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, name: _Optional[str] = ..., members: _Optional[_Iterable[int]] = ..., cases: _Optional[_Iterable[_Union[Case, _Mapping]]] = ..., seeds: _Optional[_Iterable[int]] = ..., parameters: _Optional[_Mapping[str, _grid_pb2.MemberValues]] = ..., state: _Optional[str] = ..., sources: _Optional[_Iterable[int]] = ...) -> None: ...

class ResetMembersResponse(_message.Message):
    __slots__ = ("status",)
    STATUS_FIELD_NUMBER: _ClassVar[int]
    status: Status
    def __init__(self, status: _Optional[_Union[Status, _Mapping]] = ...) -> None: ...
