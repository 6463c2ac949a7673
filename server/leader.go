package server

import (
	"cmp"
	"context"

	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
)

// participant is a rank as the leader sees it. An engine is one.
type participant interface {
	Prepare(ctx context.Context, sequence uint64, request proto.Message) error
	Finish(sequence uint64, commit bool) (proto.Message, error)
}

// leader is rank 0's queue of collective calls. It numbers each call, has all
// ranks prepare it, and commits only if they all have.
type leader struct {
	rank    *rank
	ranks   []participant
	retries retries
	// turn is held for the length of a call, and guards sequence.
	turn     chan struct{}
	sequence uint64
}

func newLeader(r *rank) *leader {
	l := &leader{rank: r, ranks: []participant{r.engine}, turn: make(chan struct{}, 1)}
	for peer := 1; peer < r.comm.Size(); peer++ {
		l.ranks = append(l.ranks, follower{r, peer})
	}
	return l
}

// run returns each rank's response. Once it commits, ctx no longer stops it.
func (l *leader) run(ctx context.Context, request proto.Message) ([]proto.Message, error) {
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return nil, status.FromContextError(ctx.Err()).Err()
	case <-l.rank.alive.Done():
		return nil, l.rank.failure()
	}
	l.sequence++
	sequence := l.sequence
	responses := make([]proto.Message, len(l.ranks))
	var refusal error
	if len(l.ranks) > 1 {
		refusal = l.onAllRanks(func(rank int) error { return l.ranks[rank].Prepare(ctx, sequence, request) })
		refusal = cmp.Or(refusal, status.FromContextError(ctx.Err()).Err())
	}
	err := l.onAllRanks(func(rank int) (err error) {
		if len(l.ranks) > 1 {
			responses[rank], err = l.ranks[rank].Finish(sequence, refusal == nil)
		} else {
			responses[rank], refusal, err = l.rank.engine.CallAlone(ctx, sequence, request)
		}
		if err != nil {
			l.rank.fail(err)
		}
		return err
	})
	if err != nil {
		return nil, l.rank.failure()
	}
	if refusal != nil {
		return nil, cmp.Or(l.rank.failure(), refusal)
	}
	return responses, nil
}

// onAllRanks waits for every rank, and returns the error of the lowest that has one.
// Once the cluster has failed it waits for none, as some may never answer.
func (l *leader) onAllRanks(call func(rank int) error) error {
	if err := l.rank.failure(); err != nil {
		return err
	}
	errs, done := make([]error, len(l.ranks)), make(chan struct{}, len(l.ranks))
	for rank := range l.ranks {
		go func() {
			errs[rank] = call(rank)
			done <- struct{}{}
		}()
	}
	for range l.ranks {
		select {
		case <-done:
		case <-l.rank.alive.Done():
			return l.rank.failure()
		}
	}
	return cmp.Or(errs...)
}
