// Package flow simulates incompressible flow with x3d2's method, on a rankd
// cluster and through the client's public calls alone.
//
// The fields stay on the cluster, and a time step is one program. Close a
// Simulation when done with it, or its memory stays allocated on the daemon.
package flow

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/rankd/rankd/client"
	"github.com/rankd/rankd/client/flow/internal/surface"
)

// Simulation is a case in progress. It is not safe for concurrent use.
type Simulation struct {
	blueprint
	cluster *client.Cluster
	folder  string // for its files, inside the daemon's data directory
	grid    *client.Grid
	fields  client.Fields
	tracers *tracerSet
	stepper *client.Program
	monitor *client.Program
	sampler *client.Program // nil if the case has no statistics, or the stepper gathers them
	series  *series         // nil if the case has no snapshots

	sampledForcing Vector // that the sampler was compiled for

	wind        windSampling
	windSampler *client.Program // nil before the first sample of the mean wind

	step         int
	time, lastDt float64 // lastDt is 0 before the first step
	epoch        epoch
	scalars      client.Scalars // the step program's, as they were last read
	samples      int
	sampling     sampling
	reported     int   // the last step that needs no more output
	measured     []Row // by the step program, and not yet reported
	chunk        int   // the steps that Run expects to take chunkTime
	initialCFL   float64
	diverged     *DivergedError

	isBehind   bool            // whether the step program may have taken steps that were not counted here
	exchange   *exchange       // of the Control in progress
	lookouts   []*lookout      // the last used last
	structural map[string]bool // see structuralWords; nil until it is needed
	states     []*State
	looker     *client.Program // see lookAtStart

	// An ensemble has a Simulation for each member, which holds only its blueprint and the block
	// above. Its own step counts for its output, and its blueprint is its first member's.
	members []*Simulation
	joined  int // of a member: the ensemble's step, less its own
	// pending holds a member's plain parameters that its blueprint lacks, for to copy a case
	// would cost more than the member's step. It is replaced, and never changed.
	pending Parameters
	// These make a Reset cheap. Each is made when it is first needed.
	clearer      *client.Program
	initialisers []initialiser
	blankScalars client.Scalars // see solverScalars

	notes    []string // on its restoring
	origin   *Origin
	bookmark string
	tenancy
	lastCheckpoint  client.SeriesMember
	ownsCheckpoints bool // whether its series holds none of another run
	nodes           int  // of the cluster, if there are several
	supersedes      bool // see WithSuperseding
}

// Option changes how New places a case on the cluster.
type Option func(*placement)

type placement struct {
	ranks          int
	nodes          int // if there are several
	grid           client.GridSpec
	insists        bool // on its decomposition, over a checkpoint's
	supersedes     bool
	snapshotFolder string
	recipes        []Recipe
	members        []*Case
	readBody       func(name string) ([]byte, error)
	tracers        tracerShape // of a checkpoint
	restores       bool        // so that the members have their recipes already
	remeshes       bool
}

// WithDecomposition splits the mesh over the ranks. Without it, New uses the
// case's ProcessGrid if that has as many ranks as the cluster, and otherwise the daemon's default.
func WithDecomposition(d client.Decomposition) Option {
	return func(p *placement) { p.grid.Decomposition, p.insists = d, true }
}

// WithDefaultDecomposition is WithDecomposition, unless a checkpoint from as many
// ranks and nodes brings its own.
func WithDefaultDecomposition(d client.Decomposition) Option {
	return func(p *placement) { p.grid.Decomposition = d }
}

// WithSuperseding renames the snapshots that an earlier run has left in its series to PATH.N,
// rather than fail. One that is restored from the newest checkpoint in its folder does so
// with those past that checkpoint.
func WithSuperseding() Option {
	return func(p *placement) { p.supersedes = true }
}

// WithTransport chooses one of the cluster's Transports.
func WithTransport(name string) Option {
	return func(p *placement) { p.grid.Transport = name }
}

// WithSnapshotFolder puts snapshots, statistics and checkpoints in a folder inside the
// daemon's data directory, rather than in that directory itself.
func WithSnapshotFolder(folder string) Option {
	return func(p *placement) { p.snapshotFolder = folder }
}

// WithRecipe replaces the case's flow by the caller's recipes, which add up, also over
// several options. To add recipes to the flow instead, put them in the case's Recipes.
func WithRecipe(recipes ...Recipe) Option {
	return func(p *placement) { p.recipes = append(p.recipes, recipes...) }
}

func chosen(options []Option) (place placement) {
	for _, option := range options {
		option(&place)
	}
	return place
}

// withRecipes returns a valid case that has those of the options.
func withRecipes(c *Case, options []Option) (*Case, error) {
	if recipes := chosen(options).recipes; c != nil && len(recipes) > 0 {
		c = new(*c)
		c.Recipes, c.ReplaceFlow = slices.Concat(c.Recipes, recipes), true
	}
	return c, c.Validate()
}

// New validates a case, checks that it fits in memory, allocates its fields and
// sets the initial velocity, or else restores the checkpoint that the case names.
// If it fails, nothing stays allocated.
func New(ctx context.Context, cluster *client.Cluster, c *Case, dataType client.DataType, options ...Option) (*Simulation, error) {
	if c != nil && c.Checkpoints.Restart {
		return Restore(ctx, cluster, c.Checkpoints.Source(chosen(options).snapshotFolder), c, dataType, options...)
	}
	c, err := withRecipes(c, options)
	if err != nil {
		return nil, err
	}
	return allocate(ctx, cluster, c, dataType, options)
}

// allocate returns a valid case at step 0.
func allocate(ctx context.Context, cluster *client.Cluster, c *Case, dataType client.DataType, options []Option) (*Simulation, error) {
	ranks, err := cluster.Ranks(ctx)
	if err != nil {
		return nil, err
	}
	place := placement{ranks: len(ranks), grid: c.GridSpec(len(ranks)), readBody: readLocalBodyFile}
	if nodes := client.NodesOf(ranks); nodes != nil {
		place.nodes = slices.Max(nodes) + 1
	}
	for _, option := range options {
		option(&place)
	}
	s := &Simulation{
		cluster: cluster, folder: place.snapshotFolder, fields: client.Fields{},
		epoch: epoch{dt: c.Dt}, reported: -1, chunk: 1, supersedes: place.supersedes, nodes: place.nodes,
	}
	if s.blueprint, err = newBlueprint(c, dataType); err != nil {
		return nil, err
	}
	if err := s.addMembers(&place); err != nil {
		return nil, err
	}
	shape, err := c.Surface.readSurface(&place)
	if err != nil {
		return nil, err
	}
	if s.grid, err = cluster.NewGrid(ctx, place.grid); err != nil {
		return nil, err
	}
	if err := s.setUp(ctx, place.tracers, shape); err != nil {
		return nil, errors.Join(err, s.Close(ctx))
	}
	return s, nil
}

// MemoryNeeds validates a case and returns what New would ask Grid.CheckMemory for.
func MemoryNeeds(c *Case, dataType client.DataType) (client.Needs, error) {
	if err := c.Validate(); err != nil {
		return client.Needs{}, err
	}
	b, err := newBlueprint(c, dataType)
	if err != nil {
		return client.Needs{}, err
	}
	return b.needs(), nil
}

// checkMemory adds to the needs the fields that the programs take for their temporaries.
func (s *Simulation) checkMemory(ctx context.Context) error {
	needs, spans, planned := s.needs(), s.fieldAxes(), map[string]client.PlannedField{}
	for _, name := range s.allFields() {
		planned[name] = client.PlannedField{DataType: s.dataType, Axes: spans[name]}
	}
	programs := []client.ProgramSpec{s.stepProgram(nil, s.firstScalars(), nil), s.monitorProgram(nil), s.deriverProgram(nil)}
	if s.settings.Statistics.FirstStep > 0 {
		programs = append(programs, s.samplerProgram(nil))
	}
	for _, program := range programs {
		schedule, err := s.grid.DescribeProgram(ctx, program, planned)
		if err != nil {
			return err
		}
		needs.Fields += schedule.WorkFields
	}
	return s.grid.CheckMemory(ctx, needs)
}

func (s *Simulation) setUp(ctx context.Context, stored tracerShape, shape *surface.Surface) error {
	err := s.sendLattice(ctx, shape)
	if err == nil {
		err = cmp.Or(s.checkMemory(ctx), s.checkStable())
	}
	if err != nil {
		return err
	}
	spans := s.fieldAxes()
	for _, name := range s.allFields() {
		if s.fields[name], err = s.grid.NewField(ctx, s.dataType, spans[name]...); err != nil {
			return err
		}
	}
	for _, name := range s.evolving() {
		if err := s.fields[name].Declare(ctx, s.traits(name)); err != nil {
			return err
		}
	}
	if err := s.uploadDistances(ctx, shape); err != nil {
		return err
	}
	if err := s.setInitialValues(ctx); err != nil {
		return err
	}
	if err := s.checkFirstDistance(); err != nil {
		return err
	}
	if err := s.startTracers(ctx, stored); err != nil {
		return err
	}
	if s.stepper, err = s.grid.NewProgram(ctx, s.stepProgram(s.fields, s.scalars, s.tracers)); err != nil {
		return err
	}
	if err := s.startMembers(ctx, s.memberNumbers()); err != nil {
		return err
	}
	if s.monitor, err = s.grid.NewProgram(ctx, s.monitorProgram(s.fields)); err != nil {
		return err
	}
	if s.settings.Statistics.FirstStep > 0 && !s.samplesInStep() {
		if err := s.compileSampler(ctx); err != nil {
			return err
		}
	}
	if s.settings.Snapshots.Every > 0 {
		s.series, err = s.newSeries(ctx)
	}
	return err
}

// Step returns the number of steps taken, up to the first that was not finite.
func (s *Simulation) Step() int { return s.step }

// Time returns the sum of the time steps taken; of an ensemble, the most that a member has.
func (s *Simulation) Time() float64 { return s.time }

// Case returns the case, with the values that Steer has given it; of an ensemble, the first member's.
func (s *Simulation) Case() Case { return s.settings }

// Notes tells a user what rankd has chosen where the case is silent, and what
// became of a checkpoint.
func (s *Simulation) Notes() []string { return append(s.settings.Notes(), s.notes...) }

// Velocity returns the fields u, v and w. Before the first step, Fill or Upload
// them to start from a velocity other than the case's.
func (s *Simulation) Velocity() [3]*client.Field {
	var fields [3]*client.Field
	for i, name := range velocity() {
		fields[i] = s.fields[name]
	}
	return fields
}

// Fields returns, by name, the velocity, the species, the mask, the statistics at
// each vertex and the recipes' fields, as far as the case has them.
func (s *Simulation) Fields() client.Fields {
	fields := client.Fields{}
	for _, name := range s.visibleFields() {
		fields[name] = s.fields[name]
	}
	return fields
}

// Schedule returns the passes of one time step.
func (s *Simulation) Schedule() client.Schedule { return s.stepper.Schedule }

// Grid returns the simulation's grid, for fields and programs of the caller's own.
func (s *Simulation) Grid() *client.Grid { return s.grid }

// Close waits for any snapshot that is being written, and frees the grid with
// all that was made on it, even if ctx is cancelled.
func (s *Simulation) Close(ctx context.Context) error {
	waiting, cancel := afterCancellation(ctx)
	defer cancel()
	err := s.WaitSnapshot(waiting)
	freeing, cancel := afterCancellation(ctx)
	defer cancel()
	for _, state := range s.liveStates() {
		err = errors.Join(err, state.tracers.free(freeing))
	}
	return errors.Join(err, s.tracers.free(freeing), s.grid.Free(freeing), s.lattice.free(freeing))
}

// afterCancellation returns a context for work that must not be left half done.
// It outlasts ctx by time enough for the daemon to finish the step that it is in.
func afterCancellation(ctx context.Context) (context.Context, context.CancelFunc) {
	late, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		select {
		case <-time.After(time.Minute):
			cancel()
		case <-late.Done():
		}
	})
	return late, func() {
		stop()
		cancel()
	}
}
