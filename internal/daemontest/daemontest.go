// Package daemontest starts daemons for tests: in this process,
// on loopback, on the CPU or, when built with the tag cuda, on the GPU.
//
// If RANKD_TEST_LAUNCH is set, Start runs that command instead, such as
//
//	mpirun -n {ranks} /path/to/rankd serve --connection-file {file}
//
// Its words are split at spaces, with no shell. Where a start is dear, tests can
// share running daemons: RANKD_TEST_CONNECT names their connection files, such as
// /tmp/{ranks}.json. If RANKD_TEST_RANKS is a list such as 2,3, tests that ask
// for other rank counts are skipped.
package daemontest

import (
	"context"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/rankd/rankd/client"
	"github.com/rankd/rankd/internal/device"
	"github.com/rankd/rankd/server"
)

const connectVariable = "RANKD_TEST_CONNECT"

// Start returns a connection to a daemon, which closes when the test ends.
func Start(t testing.TB, ranks int) *client.Cluster {
	t.Helper()
	if counts := os.Getenv("RANKD_TEST_RANKS"); counts != "" && !slices.Contains(strings.Split(counts, ","), strconv.Itoa(ranks)) {
		t.Skipf("%d ranks are not among RANKD_TEST_RANKS=%s", ranks, counts)
	}
	if files := os.Getenv(connectVariable); files != "" {
		to, err := client.ReadConnection(strings.ReplaceAll(files, "{ranks}", strconv.Itoa(ranks)))
		if err != nil {
			t.Fatal(err)
		}
		return connect(t, to)
	}
	if template := strings.TrimSpace(os.Getenv("RANKD_TEST_LAUNCH")); template != "" {
		return startLaunched(t, template, ranks)
	}
	return StartInProcess(t, ranks)
}

// Isolate gives a test that is not parallel an empty working directory, and
// daemons of its own, whose data directory that is.
func Isolate(t testing.TB) {
	t.Helper()
	t.Chdir(t.TempDir())
	t.Setenv(connectVariable, "")
}

// StartInProcess is Start whatever the environment says, for the daemon that
// gives a test its reference.
func StartInProcess(t testing.TB, ranks int) *client.Cluster {
	t.Helper()
	return StartWrapped(t, ranks, func(d device.Device) device.Device { return d })
}

// StartOnNodes is StartInProcess with each rank on the node that the list gives it.
func StartOnNodes(t testing.TB, nodes ...int) *client.Cluster {
	t.Helper()
	return StartWithPoisson(t, "", nodes...)
}

// StartWithPoisson is StartOnNodes with a server.Config's Poisson.
func StartWithPoisson(t testing.TB, method string, nodes ...int) *client.Cluster {
	t.Helper()
	return startWith(t, server.Config{Ranks: len(nodes), Node: func(rank int) int { return nodes[rank] }, Open: NewOpener(), Poisson: method})
}

// InTurn returns the nodes of ranks that fill one node after another, as --ranks-per-node has them.
func InTurn(ranks, ranksPerNode int) []int {
	nodes := make([]int, ranks)
	for rank := range nodes {
		nodes[rank] = rank / ranksPerNode
	}
	return nodes
}

// StartWrapped is StartInProcess with a stand-in around each rank's device.
func StartWrapped(t testing.TB, ranks int, wrap func(device.Device) device.Device) *client.Cluster {
	t.Helper()
	return StartWrappedWithPoisson(t, "", ranks, wrap)
}

// StartWrappedWithPoisson is StartWrapped with a server.Config's Poisson.
func StartWrappedWithPoisson(t testing.TB, method string, ranks int, wrap func(device.Device) device.Device) *client.Cluster {
	t.Helper()
	return startWith(t, server.Config{Ranks: ranks, Poisson: method, Open: wrappedOpener(wrap)})
}

// StartWrappedOnNodes is StartOnNodes with a stand-in around each rank's device.
func StartWrappedOnNodes(t testing.TB, wrap func(device.Device) device.Device, nodes ...int) *client.Cluster {
	t.Helper()
	return startWith(t, server.Config{Ranks: len(nodes), Node: func(rank int) int { return nodes[rank] }, Open: wrappedOpener(wrap)})
}

func wrappedOpener(wrap func(device.Device) device.Device) device.Opener {
	open := NewOpener()
	return func(rank int) (device.Device, error) {
		d, err := open(rank)
		if err != nil {
			return nil, err
		}
		return wrap(d), nil
	}
}

func startWith(t testing.TB, config server.Config) *client.Cluster {
	t.Helper()
	cluster, stop, err := launchOn(t.Context(), config)
	if err != nil {
		t.Fatalf("start a daemon of %d ranks: %v", config.Ranks, err)
	}
	t.Cleanup(stop)
	return cluster
}

func startLaunched(t testing.TB, template string, ranks int) *client.Cluster {
	t.Helper()
	// Launchers put sockets here, whose paths cannot be as long as a test's name.
	dir, err := os.MkdirTemp("", "rankd")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	to, stop, err := launch(t.Context(), template, ranks, dir)
	if err != nil {
		t.Fatalf("launch a daemon of %d ranks: %v", ranks, err)
	}
	t.Cleanup(func() {
		if err := stop(); err != nil {
			t.Error(err)
		}
	})
	return connect(t, to)
}

func connect(t testing.TB, to client.Connection) *client.Cluster {
	t.Helper()
	cluster, err := client.Connect(t.Context(), to)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cluster.Close() })
	return cluster
}

func launchOn(ctx context.Context, config server.Config) (cluster *client.Cluster, stop func(), err error) {
	config.Listen, config.Logger = "127.0.0.1:0", hclog.NewNullLogger()
	config.RankTimeout = time.Hour // compute-sanitizer slows a GPU until it would pass for frozen
	daemon, err := server.Start(config)
	if err != nil {
		return nil, nil, err
	}
	cluster, err = client.Connect(ctx, daemon.Connection())
	if err != nil {
		daemon.Stop()
		return nil, nil, err
	}
	return cluster, func() {
		_ = cluster.Close() // fails only if the caller has closed it already
		daemon.Stop()
	}, nil
}
