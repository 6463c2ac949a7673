// Package cudalib loads the CUDA toolkit's libraries at run time, so that one
// binary works with CUDA 12 or 13 and builds with neither.
package cudalib

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/ebitengine/purego"
)

// Library describes a shared library of the toolkit.
type Library struct {
	Name  string   // what NVIDIA calls it
	Files []string // its file names, the preferred version first
	Wheel string   // the PyPI package that holds it
	// Companions is a pattern for the files beside it that it opens by bare
	// name, and so would not find outside the loader's path.
	Companions string
}

// MissingError says that no version of a library could be loaded.
type MissingError struct {
	Library  Library
	Attempts []string // what the loader said about each place
}

func (e *MissingError) Error() string {
	return fmt.Sprintf("%s is not installed: install the CUDA toolkit, 12 or 13, and set CUDA_HOME to its folder, "+
		"or pip install %s and add its lib folder to LD_LIBRARY_PATH (%s)",
		e.Library.Name, e.Library.Wheel, strings.Join(e.Attempts, "; "))
}

// Load opens the library for good, and binds each C function that functions
// names to the Go func variable that it points to. Each version is sought on
// the loader's path, then in $CUDA_HOME, $CUDA_PATH and /usr/local/cuda.
func (l Library) Load(functions map[string]any) error {
	// The loader keeps its last error per thread, and purego asks for it in a second call.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	handle, err := l.open()
	if err != nil {
		return err
	}
	for name, variable := range functions {
		address, err := purego.Dlsym(handle, name)
		if err != nil {
			return fmt.Errorf("load %s: %w", l.Name, err)
		}
		purego.RegisterFunc(variable, address)
	}
	return nil
}

func (l Library) open() (uintptr, error) {
	missing := &MissingError{Library: l}
	for _, file := range l.Files {
		for _, path := range append([]string{file}, inToolkits(file)...) {
			handle, err := purego.Dlopen(path, purego.RTLD_LAZY)
			if err != nil {
				missing.Attempts = append(missing.Attempts, err.Error())
				continue
			}
			if path == file || l.Companions == "" {
				return handle, nil
			}
			return handle, l.openCompanions(filepath.Dir(path))
		}
	}
	return 0, missing
}

// inToolkits returns the paths at which an installed toolkit has the file.
func inToolkits(file string) []string {
	var paths []string
	for _, root := range []string{os.Getenv("CUDA_HOME"), os.Getenv("CUDA_PATH"), "/usr/local/cuda"} {
		for _, folder := range []string{"lib64", "lib"} {
			path := filepath.Join(root, folder, file)
			if _, err := os.Stat(path); root != "" && err == nil {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

func (l Library) openCompanions(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return fmt.Errorf("load %s: %w", l.Name, err)
	}
	for _, entry := range entries {
		if match, _ := filepath.Match(l.Companions, entry.Name()); !match {
			continue
		}
		if _, err := purego.Dlopen(filepath.Join(dir, entry.Name()), purego.RTLD_LAZY); err != nil {
			return fmt.Errorf("load %s: %w", l.Name, err)
		}
	}
	return nil
}
