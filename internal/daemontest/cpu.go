//go:build !cuda

package daemontest

import (
	"github.com/rankd/rankd/internal/device"
	"github.com/rankd/rankd/internal/device/cpu"
)

// NewOpener opens the kind of device that the tests are built for.
func NewOpener() device.Opener { return cpu.NewOpener() }
