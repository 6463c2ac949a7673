package plan

import (
	"context"
	"errors"

	"github.com/hashicorp/go-hclog"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/rankd/rankd/internal/device"
	"github.com/rankd/rankd/internal/engine"
	"github.com/rankd/rankd/internal/spectral/poisson"
	pb "github.com/rankd/rankd/proto/rankd/v1"
)

// rehearsal is one rank's engine on a hollow device. As a client.Conn, it records
// the calls, which give the same handles on any rank.
type rehearsal struct {
	engine    *engine.Engine
	requests  []proto.Message
	schedules map[string]*pb.Schedule // of each program
	ledger    *ledger
}

func rehearse(info device.Info, comm loneRank, common *engine.Common, method poisson.Method) (*rehearsal, error) {
	comm.ledger = &ledger{}
	open := func(int) (device.Device, error) { return hollowDevice{info, comm.ledger}, nil }
	e, err := engine.Start(engine.Config{
		Open: open, Comm: comm, Epoch: "plan", Logger: hclog.NewNullLogger(),
		Common: common, AnyThread: true, Poisson: &poisson.Policy{Method: method},
	})
	return &rehearsal{engine: e, schedules: map[string]*pb.Schedule{}, ledger: comm.ledger}, err
}

func (r *rehearsal) call(ctx context.Context, request proto.Message) (proto.Message, error) {
	r.requests = append(r.requests, request)
	response, refusal, err := r.engine.CallAlone(ctx, uint64(len(r.requests)), request)
	if refusal != nil {
		return nil, refusal
	}
	if created, ok := response.(*pb.CreateProgramResponse); ok {
		r.schedules[created.GetId()] = created.GetSchedule()
	}
	return response, err
}

func (r *rehearsal) Invoke(ctx context.Context, _ string, request, reply any, _ ...grpc.CallOption) error {
	response, err := r.call(ctx, request.(proto.Message))
	if err == nil {
		proto.Merge(reply.(proto.Message), response)
	}
	return err
}

func (*rehearsal) NewStream(context.Context, *grpc.StreamDesc, string, ...grpc.CallOption) (grpc.ClientStream, error) {
	return nil, errors.ErrUnsupported
}

func (r *rehearsal) Close() error {
	r.engine.Halt()
	r.engine.Close()
	return nil
}
