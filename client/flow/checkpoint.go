package flow

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/rankd/rankd/client"
	"github.com/rankd/rankd/client/flow/internal/casefile"
)

// CheckpointSettings says when Run saves the state, and what New starts from.
type CheckpointSettings struct {
	Every       int    // checkpoint_freq; 0 for none but those that are asked for
	Prefix      string // checkpoint_prefix; "" means "checkpoint"
	Keep        int    // n_checkpoints; 0 means 2
	KeepAll     bool   // keep_checkpoint
	Restart     bool   // restart_from_checkpoint
	RestartFile string // restart_file; "" means the newest of the series
}

func (s *CheckpointSettings) keys() []casefile.Key {
	return casefile.InGroup(checkpointGroup, "checkpoints.", []casefile.Key{
		{Name: "checkpoint_freq", Wire: "every", Bound: casefile.NonNegative, Field: &s.Every},
		{Name: "checkpoint_prefix", Wire: "prefix", Field: &s.Prefix},
		{Name: "keep_checkpoint", Wire: "keep_all", Field: &s.KeepAll},
		{Name: "n_checkpoints", Wire: "keep", Bound: casefile.Positive, ZeroIsDefault: true, Field: &s.Keep},
		{Name: "restart_from_checkpoint", Field: &s.Restart},
		{Name: "restart_file", Field: &s.RestartFile},
	})
}

// Series returns what the paths of the checkpoints in a folder start with.
func (s CheckpointSettings) Series(folder string) string {
	return path.Join(folder, cmp.Or(s.Prefix, "checkpoint"))
}

// Source returns what a restart in a folder gives to Restore.
func (s CheckpointSettings) Source(folder string) string {
	if s.RestartFile == "" {
		return s.Series(folder)
	}
	return path.Join(folder, s.RestartFile)
}

func (s CheckpointSettings) schedule() schedule { return schedule{s.Every, s.Every} }

func (s CheckpointSettings) keep() int {
	if s.KeepAll {
		return 0
	}
	return cmp.Or(s.Keep, 2)
}

// CheckpointKind says how long a checkpoint stays. Its values are part of the format.
type CheckpointKind string

const (
	// KeptCheckpoint is one that was asked for by a call. Nothing removes it.
	KeptCheckpoint CheckpointKind = ""
	// RotatedCheckpoint is removed once the series has enough newer ones that are not kept.
	RotatedCheckpoint CheckpointKind = "rotated"
	// AutomaticCheckpoint is one that nobody asked for. It is rotated too, and a
	// new run in its folder sets it aside instead of being refused.
	AutomaticCheckpoint CheckpointKind = "automatic"
)

// The attributes of a checkpoint. A snapshot has the first.
const caseAttribute, stateAttribute = "case", "state"

// savedState is what a checkpoint holds besides the fields and the case. Its JSON
// is part of the format.
type savedState struct {
	Format int `json:"format"` // absent in format 1

	Scalars    client.Scalars `json:"scalars"` // of the step program
	StartStep  int            `json:"start_step"`
	StartTime  float64        `json:"start_time"`
	Samples    int            `json:"samples"`
	Sampling   sampling       `json:"sampling"`
	Wind       windSampling   `json:"wind,omitzero"`
	InitialCFL float64        `json:"initial_cfl"`
	Reported   bool           `json:"reported"` // whether the step's output is out

	Kind     CheckpointKind `json:"kind,omitempty"`
	Bookmark string         `json:"bookmark,omitempty"` // see SetBookmark

	Members []savedMember `json:"members,omitempty"` // of an ensemble, whose Scalars are the first one's

	// These decide the rounding.
	Ranks       int          `json:"ranks"`
	Nodes       int          `json:"nodes,omitempty"` // if there are several
	ProcessGrid [3]int       `json:"process_grid"`
	Blocks      []client.Box `json:"blocks,omitempty"` // if there is no process grid
	Transport   string       `json:"transport"`
}

// Checkpoint saves all the state in the case's series, after any snapshot in flight,
// and returns its path on the daemon's machine. It has no effect on later steps,
// and later checkpoints do not remove it.
func (s *Simulation) Checkpoint(ctx context.Context) (path string, err error) {
	return s.CheckpointAs(ctx, KeptCheckpoint)
}

// CheckpointAs is Checkpoint for one of any kind.
func (s *Simulation) CheckpointAs(ctx context.Context, kind CheckpointKind) (path string, err error) {
	scalars, err := s.catchUp(ctx)
	if err != nil {
		return "", err
	}
	if s.diverged != nil {
		return "", status.Errorf(codes.FailedPrecondition, "there is no state to save: %v", s.diverged)
	}
	if err := s.WaitSnapshot(ctx); err != nil {
		return "", err
	}
	if path, err = s.writeCheckpoint(ctx, scalars, kind); err != nil {
		return "", fmt.Errorf("write the checkpoint of step %d: %w", s.step, err)
	}
	s.lastCheckpoint = client.SeriesMember{Path: path, Step: s.step}
	return path, nil
}

func (s *Simulation) writeCheckpoint(ctx context.Context, scalars client.Scalars, kind CheckpointKind) (path string, err error) {
	if _, err := s.takeCheckpoints(ctx); err != nil {
		return "", err
	}
	if slices.Contains(s.keptSteps, s.step) {
		kind = KeptCheckpoint
	} else if kind == KeptCheckpoint {
		s.keptSteps = append(s.keptSteps, s.step)
	}
	if err := s.arrangeTracers(ctx, s.tracers); err != nil {
		return "", err
	}
	settings := s.settings.Checkpoints
	spec := client.CheckpointSpec{Prefix: settings.Series(s.folder), Step: s.step, Time: s.time, Fields: client.Fields{}, Tracers: s.savedTracers()}
	if kind != KeptCheckpoint {
		spec.Keep, spec.Spared = settings.keep(), s.keptSteps
	}
	for _, name := range s.stateFields() {
		spec.Fields[name] = s.fields[name]
	}
	state := savedState{
		Format: lastFormatWithoutRecipes + 1, Scalars: scalars, StartStep: s.epoch.startStep, StartTime: s.epoch.startTime, Samples: s.samples, Sampling: s.sampling,
		Wind: s.wind, InitialCFL: s.initialCFL, Reported: s.reported == s.step, Kind: kind, Bookmark: s.bookmark,
		Ranks: len(s.grid.Blocks()), Nodes: s.nodes, ProcessGrid: s.grid.ProcessGrid(), Transport: s.grid.Transport(),
	}
	if state.ProcessGrid == [3]int{} {
		state.Blocks = s.grid.Blocks()
	}
	s.saveMembers(&state)
	text, err := json.Marshal(state)
	if err != nil {
		return "", status.Errorf(codes.FailedPrecondition, "the state is not finite: %v", err)
	}
	spec.Attributes = map[string]string{stateAttribute: string(text)}
	if spec.Attributes[caseAttribute], err = s.settings.record(); err != nil {
		return "", err
	}
	if spec.MemberTimes, err = s.recordMembers(spec.Attributes); err != nil {
		return "", err
	}
	s.noteCheckpoint()
	return s.cluster.WriteCheckpoint(ctx, spec)
}

// LastCheckpoint returns the one in its own series that it last wrote, or was
// restored from. The path is empty if there is none.
func (s *Simulation) LastCheckpoint() client.SeriesMember { return s.lastCheckpoint }

// HasUnsavedSteps reports whether it has taken steps since its start or its last
// checkpoint, and has not diverged.
func (s *Simulation) HasUnsavedSteps() bool {
	savedStep := s.lastCheckpoint.Step
	if s.origin != nil {
		savedStep = max(savedStep, s.origin.Step)
	}
	return s.diverged == nil && s.step > savedStep
}

// SetBookmark gives the next checkpoints a text by which the caller knows how far its
// own output had come. It returns in the Origin of a simulation that is restored from them.
func (s *Simulation) SetBookmark(text string) { s.bookmark = text }

// Origin describes the checkpoint that a simulation was restored from.
type Origin struct {
	Path     string // on the daemon's machine
	Step     int
	Time     float64
	Case     *Case
	Bookmark string
	InPlace  bool // whether the simulation goes on with the run in its folder

	reported bool
}

// Origin returns nil for a simulation that has started at step 0.
func (s *Simulation) Origin() *Origin { return s.origin }
