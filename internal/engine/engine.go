// Package engine holds one rank's fields and runs operations on them.
//
// A collective call has two phases. Prepare does whatever can fail on one rank
// alone, and changes nothing that a client can see. Finish then commits on all
// ranks or on none; only a commit talks to other ranks. The caller gives every
// rank the same calls in the same order. Errors are gRPC status errors.
package engine

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/go-hclog"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/rankd/rankd/internal/compiler/equation"
	"github.com/rankd/rankd/internal/device"
	"github.com/rankd/rankd/internal/exchange"
	"github.com/rankd/rankd/internal/spectral/poisson"
	"github.com/rankd/rankd/mpibridge"
	pb "github.com/rankd/rankd/proto/rankd/v1"
)

// Config describes one rank.
type Config struct {
	Open device.Opener
	Comm mpibridge.Communicator
	// Epoch is the same on all ranks and new at each start. Handles contain it,
	// so that one from an earlier daemon never names a new field.
	Epoch  string
	Logger hclog.Logger
	// Broken, if not nil, is told when the device has failed for good.
	Broken func(cause error)
	// Searches, if not nil, is shared with other engines, and spares each the searches for schedules that another has made.
	Searches *equation.Memo
	// Common, if not nil, is shared with the other ranks, and spares each all the compiling that they have in common.
	Common *Common
	// AnyThread says that neither the device nor the communicator minds which OS thread calls it.
	// A thread of its own is slow to start and to wake.
	AnyThread bool
	// Poisson, if not nil, is read once the device is open.
	Poisson *poisson.Policy
}

// Engine is one rank. Its methods are safe for concurrent use: they hand their
// work to the one locked OS thread that owns the device.
type Engine struct {
	*core
	// A grid with members has a view of its own, in which these differ; see members.
	dev     device.Device
	comm    mpibridge.Communicator
	rank    int
	members *members // nil except in such a view
}

// core is what all views of an Engine share.
type core struct {
	tasks  chan func()
	done   chan struct{}
	gate   sync.RWMutex // read-locked for the length of each task
	halted bool
	broken func(cause error)
	// stretch numbers the asynchronous work that the device's thread is in, or is 0.
	stretch atomic.Uint64
	busy    atomic.Bool

	// The rest belongs to the device thread.
	transports []mpibridge.Transport
	log        hclog.Logger
	pool       *pool
	objects    registry
	pending    *call
	finished   uint64 // the sequence number of the last call
	streamed   int
	traffic    exchange.Traffic
	meter      meter
	searches   *equation.Memo
	common     *Common // may be nil
	stretches  uint64
	policy     poisson.Policy
}

// Start opens the rank's device.
func Start(config Config) (*Engine, error) {
	e := &Engine{rank: config.Comm.Rank(), core: &core{
		tasks: make(chan func()), done: make(chan struct{}),
		log: config.Logger, broken: config.Broken, searches: cmp.Or(config.Searches, &equation.Memo{}),
		objects: newRegistry(config.Epoch), meter: meter{totals: map[string]*pb.OperationTotals{}}, common: config.Common,
	}}
	e.comm = meteredCommunicator{config.Comm, &e.meter}
	opened := make(chan error)
	go func() {
		if !config.AnyThread {
			runtime.LockOSThread() // for good: the thread ends with this goroutine
		}
		e.serve(config.Open, opened)
	}()
	if err := <-opened; err != nil {
		return nil, fmt.Errorf("rank %d: %w", e.rank, err)
	}
	if config.Poisson != nil {
		e.policy = *config.Poisson
	}
	return e, nil
}

func (e *Engine) serve(open device.Opener, opened chan<- error) {
	defer close(e.done)
	var err error
	if e.dev, err = open(e.rank); err != nil {
		opened <- err
		return
	}
	if e.transports, err = e.comm.Connect(e.dev); err != nil {
		opened <- errors.Join(err, e.dev.Close())
		return
	}
	e.pool = &pool{dev: e.dev}
	e.log.Info("ready", "device", e.dev.Info().Name, "transport", e.transports[0].Name)
	opened <- nil
	for task := range e.tasks {
		e.busy.Store(true)
		task()
		e.busy.Store(false)
	}
	e.drop()
	for _, o := range e.objects.byID {
		e.objects.remove(o)
	}
	e.pool.trim()
	e.comm.Disconnect()
	if err := e.dev.Close(); err != nil {
		e.log.Warn("closing the device", "error", err)
	}
}

// Halt waits for the work in hand, and refuses all that follows.
func (e *Engine) Halt() {
	e.gate.Lock()
	defer e.gate.Unlock()
	e.halted = true
}

// Close frees everything and closes the device. Call it once, after Halt.
func (e *Engine) Close() {
	close(e.tasks)
	<-e.done
}

// do runs a task on the device thread and gives its error a status code.
func (e *Engine) do(task func() error) error {
	e.gate.RLock()
	defer e.gate.RUnlock()
	if e.halted {
		return status.Error(codes.Unavailable, "the daemon has stopped")
	}
	result := make(chan error, 1)
	e.tasks <- func() { result <- e.try(task) }
	return <-result
}

// try runs a task on this thread, which is the device's, and turns a panic into an error.
func (e *Engine) try(task func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			e.log.Error("panic", "cause", cause, "stack", string(debug.Stack()))
			err = status.Errorf(codes.Internal, "rank %d: internal error: %v", e.rank, cause)
		}
	}()
	defer e.stretch.Store(0)
	return e.judge(task())
}

// judge gives an error its status code. After one that is not the caller's fault it
// tries the device, because a fatal CUDA error makes every later call fail too.
func (e *Engine) judge(err error) error {
	if _, hasCode := status.FromError(err); hasCode {
		return err
	}
	if errors.Is(err, device.ErrOutOfMemory) {
		return status.Errorf(codes.ResourceExhausted, "rank %d: %v", e.rank, err)
	}
	err = status.Errorf(codes.Internal, "rank %d: %v", e.rank, err)
	if e.broken != nil && e.dev.Sync() != nil {
		e.broken(err)
	}
	return err
}

// Stretch numbers the commit that a GPU is working on, or is 0. A number that stays
// for long means that this GPU, or one that it waits for, is stuck.
func (e *Engine) Stretch() uint64 { return e.stretch.Load() }

// IsBusy reports whether the device's thread has work in hand.
func (e *Engine) IsBusy() bool { return e.busy.Load() }

// isAsynchronous reports whether work goes on after the call that issued it has returned.
func (e *Engine) isAsynchronous() bool {
	_, replays := e.dev.(device.Replayer)
	return replays
}

func invalid(format string, args ...any) error {
	return status.Errorf(codes.InvalidArgument, format, args...)
}
