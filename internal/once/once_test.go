package once_test

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/rankd/rankd/internal/once"
)

func TestEachKeyIsFoundOnceThoughManyAsk(t *testing.T) {
	const last = 10
	var sums once.Map[int, int]
	var finds atomic.Int64
	var sumTo func(n int) int
	sumTo = func(n int) int {
		return sums.Get(n, func() int {
			if finds.Add(1); n == 1 {
				return 1
			}
			return n + sumTo(n-1)
		})
	}
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if got, want := sumTo(last), last*(last+1)/2; got != want {
				t.Errorf("got %d, want %d", got, want)
			}
		})
	}
	group.Wait()
	if finds.Load() != last {
		t.Errorf("%d keys took %d finds", last, finds.Load())
	}
}
