//go:build cuda

package daemontest

import (
	"github.com/rankd/rankd/cudaops"
	"github.com/rankd/rankd/internal/device"
)

// NewOpener opens the kind of device that the tests are built for.
func NewOpener() device.Opener { return cudaops.NewOpener() }
