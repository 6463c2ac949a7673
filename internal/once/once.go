// Package once keeps in memory what would otherwise be worked out many times.
package once

import "sync"

// Map finds the value of each key once. The zero value is empty, and it is safe for concurrent use.
type Map[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]*entry[V]
}

type entry[V any] struct {
	found sync.Once
	value V
}

// Get returns a key's value, which all callers share and none may change. The first caller's find
// makes it, while the others wait. find may Get other keys.
func (m *Map[K, V]) Get(key K, find func() V) V {
	m.mu.Lock()
	e := m.entries[key]
	if e == nil {
		if m.entries == nil {
			m.entries = map[K]*entry[V]{}
		}
		e = &entry[V]{}
		m.entries[key] = e
	}
	m.mu.Unlock()
	e.found.Do(func() { e.value = find() })
	return e.value
}
