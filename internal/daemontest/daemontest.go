// Package daemontest starts daemons for tests and examples: in this process,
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

// StartWrapped is StartInProcess with a stand-in around each rank's device.
func StartWrapped(t testing.TB, ranks int, wrap func(device.Device) device.Device) *client.Cluster {
	t.Helper()
	open := newOpener()
	cluster, stop, err := launchOn(t.Context(), ranks, func(rank int) (device.Device, error) {
		d, err := open(rank)
		if err != nil {
			return nil, err
		}
		return wrap(d), nil
	})
	if err != nil {
		t.Fatalf("start a daemon of %d ranks: %v", ranks, err)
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

// Launch is StartInProcess for callers that have no test, and call stop themselves.
func Launch(ctx context.Context, ranks int) (cluster *client.Cluster, stop func(), err error) {
	return launchOn(ctx, ranks, newOpener())
}

func launchOn(ctx context.Context, ranks int, open device.Opener) (cluster *client.Cluster, stop func(), err error) {
	daemon, err := server.Start(server.Config{
		Ranks: ranks, Listen: "127.0.0.1:0", Open: open, Logger: hclog.NewNullLogger(),
		RankTimeout: time.Hour, // compute-sanitizer slows a GPU until it would pass for frozen
	})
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
