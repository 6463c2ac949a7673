package hosted_test

import (
	"errors"
	"io"
	"math"
	"net/http"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/rankd/rankd/client"
	"github.com/rankd/rankd/client/flow"
	"github.com/rankd/rankd/client/flow/hosted"
	"github.com/rankd/rankd/internal/daemontest"
	"github.com/rankd/rankd/internal/must"
	"github.com/rankd/rankd/server"
)

// plant is a uniform stream in two dimensions, which a parameter and a profile accelerate.
type plant struct {
	*hosted.Simulation
	daemon  *server.Daemon
	cluster *client.Cluster
}

// newPlant makes an ensemble if there is something to vary.
func newPlant(t *testing.T, vary ...string) plant {
	t.Helper()
	daemon := must.Have(server.Start(server.Config{Ranks: 1, Open: daemontest.NewOpener(), DataDir: t.TempDir(), Metrics: "127.0.0.1:0", NoCheckpoint: true}))(t)
	t.Cleanup(daemon.Stop)
	cluster := must.Have(client.Connect(t.Context(), daemon.Connection()))(t)
	t.Cleanup(func() { _ = cluster.Close() })
	c := &flow.Case{
		Flow: "generic", Shape: [3]int{6, 6, 1}, Extent: [3]float64{6, 6, 1}, Re: 1e30, Dt: 0.125, Integrator: "AB1",
		Recipes: []flow.Recipe{{
			Parameters: flow.Parameters{"push": 0},
			Fields:     map[string]flow.Field{"shear": {Axes: []client.Axis{client.Y}}},
			Tendency:   flow.Terms{"u": "push + shear"},
		}},
	}
	return plant{must.Have(hosted.Create(t.Context(), cluster, hosted.Spec{Case: c, Vary: vary}))(t), daemon, cluster}
}

func pushing(push float64) flow.Control {
	return flow.Control{
		Steps: 4, Parameters: flow.Parameters{"push": push}, Planes: map[string][]float64{"shear": {0, 2, 0, -2, 0, 0}},
		Observe: flow.Terms{"mean": "mean(u)", "line": "u[2, :4, 0]"},
	}
}

func (p plant) advance(t *testing.T, c flow.Control) flow.Observations {
	t.Helper()
	seen, _, err := p.Advance(t.Context(), c)
	must.OK(t, err)
	return seen
}

// calls returns the number that the daemon has served, its own solver's among them.
func (p plant) calls(t *testing.T) (total int) {
	t.Helper()
	reply := must.Have(http.DefaultClient.Do(must.Have(http.NewRequestWithContext(t.Context(), http.MethodGet, p.daemon.MetricsURL(), nil))(t)))(t)
	defer reply.Body.Close()
	for _, line := range regexp.MustCompile(`(?m)^rankd_calls_total\{.*\} (\d+)$`).FindAllSubmatch(must.Have(io.ReadAll(reply.Body))(t), -1) {
		total += must.Have(strconv.Atoi(string(line[1])))(t)
	}
	return total
}

func (p plant) usedBytes(t *testing.T) int64 {
	t.Helper()
	return must.Have(p.cluster.Ranks(t.Context()))(t)[0].UsedBytes
}

func TestAControlStepSetsStepsAndObserves(t *testing.T) {
	p := newPlant(t)
	isNear := func(a, b float64) bool { return math.Abs(a-b) < 1e-13 }
	seen := p.advance(t, pushing(6)) // u = 1 + (push + shear)*t
	if line := seen["line"]; !isNear(seen["mean"].Values[0], 4) || !slices.Equal(line.Shape, []int{4}) || !slices.EqualFunc(line.Values, []float64{4, 5, 4, 3}, isNear) {
		t.Errorf("it saw %v", seen)
	}

	control := pushing(6)
	control.Steps, control.OnDevice = 0, true
	place := p.advance(t, control)["line"].Place
	buffer := must.Have(place.Field.Export(t.Context(), client.ExportSpec{Box: place.Box, Step: place.Step}))(t)
	control.Steps, control.Exports = 4, []*client.Buffer{buffer}
	p.advance(t, control)
	if line := must.Have(client.Read[float64](t.Context(), buffer))(t); !slices.EqualFunc(line, []float64{7, 9, 7, 5}, isNear) {
		t.Errorf("the export holds %v", line)
	}

	control.Planes["shear"] = []float64{1}
	if _, _, err := p.Advance(t.Context(), control); status.Code(err) != codes.InvalidArgument {
		t.Errorf("a short profile gave %v", err)
	}
	if _, now, err := p.Advance(t.Context(), flow.Control{Steps: 50, Parameters: flow.Parameters{"push": 1e308}}); !errors.Is(err, hosted.ErrFailed) {
		t.Errorf("an overflow left it %v, with the error %v", now, err)
	}
}

func TestAControlStepIsOneCallInsideTheDaemon(t *testing.T) {
	for _, vary := range [][]string{nil, {"seed=1..3"}} {
		p := newPlant(t, vary...)
		p.advance(t, pushing(0))
		const steps = 20
		before := p.calls(t)
		for i := range steps {
			control := pushing(float64(i) / 100)
			control.Steps = 1 // more may be cut in two on a slow machine
			p.advance(t, control)
		}
		if calls := p.calls(t) - before; calls != 2*steps {
			t.Errorf("varying %q, %d control steps took %d calls; want their own and one more each", vary, steps, calls)
		}
	}
}

// play takes control steps, and then rewinds. An ensemble also resets members on the way.
func (p plant) play(t *testing.T, steps int) {
	t.Helper()
	state := must.Have(p.SaveState(t.Context()))(t)
	for i := range steps {
		control := pushing(float64(i) / 1e4)
		control.Steps, control.Planes["shear"] = 1, make([]float64, 6) // Euler's method would not survive the shear
		p.advance(t, control)
	}
	if p.Grid().Members() > 0 {
		must.Have(p.Reset(t.Context(), flow.Restart{Members: []int{0}, Seeds: []int{steps}}, hosted.SavedState{}))(t)
		must.Have(p.Reset(t.Context(), flow.Restart{Members: []int{1}, Sources: []int{2}}, state))(t)
	}
	must.Have(p.RestoreState(t.Context(), state))(t)
	must.OK(t, state.Free(t.Context()))
}

func heapBytes() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the first leaves what pools hold
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

// With RANKD_TEST_LONG it takes 100,000 control steps and 1,000 rewinds.
func TestControlStepsAndRewindsLeaveTheMemoryAsItWas(t *testing.T) {
	episodes, steps := 30, 10
	if os.Getenv("RANKD_TEST_LONG") != "" {
		episodes, steps = 1000, 100
	}
	const mostGrowth = 128 << 10
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2)) // Go's own caches fill with about 20 KiB for each core
	for name, vary := range map[string][]string{"single": nil, "ensemble": {"seed=1..3"}} {
		t.Run(name, func(t *testing.T) {
			p := newPlant(t, vary...)
			p.advance(t, pushing(0))
			for range 10 {
				p.play(t, 10)
			}
			device, host := p.usedBytes(t), heapBytes()
			for range episodes {
				p.play(t, steps)
			}
			deviceNow, hostNow := p.usedBytes(t), heapBytes()
			report := t.Logf
			if deviceNow != device || hostNow > host+mostGrowth {
				report = t.Errorf
			}
			report("the device's memory went from %d to %d bytes, and the host's from %d to %d", device, deviceNow, host, hostNow)
		})
	}
}

func TestAStateEndsWithItsSession(t *testing.T) {
	p := newPlant(t)
	before := p.usedBytes(t)
	guest := must.Have(client.Connect(t.Context(), p.daemon.Connection()))(t)
	state := must.Have(must.Have(hosted.Find(t.Context(), guest, p.Name()))(t).SaveState(t.Context()))(t)
	if p.usedBytes(t) == before {
		t.Fatal("the state takes no memory")
	}
	must.OK(t, guest.Close())
	for deadline := time.Now().Add(time.Minute); p.usedBytes(t) != before; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the state has outlived its session")
		}
	}
	if _, err := p.RestoreState(t.Context(), state); status.Code(err) != codes.NotFound {
		t.Errorf("restoring it gave %v", err)
	}
}
