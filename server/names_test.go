package server_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/rankd/rankd/internal/must"
	pb "github.com/rankd/rankd/proto/rankd/v1"
)

// plainText lists the strings of requests that are no handles, by their field's
// name or by MESSAGE.FIELD. A new string belongs here, or needs the option handle.
const plainText = `name prefix path attributes transport stop_if only_if record inherit Probe.scalars Lookup.map locals scratch built_in advice expression`

func publicMethods() (all []protoreflect.MethodDescriptor) {
	protoregistry.GlobalFiles.RangeFilesByPackage("rankd.v1", func(file protoreflect.FileDescriptor) bool {
		for s := range file.Services().Len() {
			for m := range file.Services().Get(s).Methods().Len() {
				all = append(all, file.Services().Get(s).Methods().Get(m))
			}
		}
		return true
	})
	return all
}

// eachString visits the strings under a message, each with a request in which %s is its value.
func eachString(message protoreflect.MessageDescriptor, around string, visit func(field protoreflect.FieldDescriptor, request string)) {
	for i := range message.Fields().Len() {
		field := message.Fields().Get(i)
		value, request := field, fmt.Sprintf(around, field.Name()+":%s")
		if field.IsMap() {
			value, request = field.MapValue(), fmt.Sprintf(around, field.Name()+`{key:"k" value:%s}`)
		}
		if value.Kind() == protoreflect.StringKind {
			visit(field, request)
		} else if value.Message() != nil {
			eachString(value.Message(), fmt.Sprintf(request, "{%s}"), visit)
		}
	}
}

func TestEveryHandleOfEveryRequestTakesAName(t *testing.T) {
	t.Parallel()
	f, handles := newFixture(t, 2), 0
	for _, method := range publicMethods() {
		if method.Parent().Name() == "Simulations" { // whose requests have only ever had names
			continue
		}
		eachString(method.Input(), "%s", func(field protoreflect.FieldDescriptor, request string) {
			kind, full := proto.GetExtension(field.Options(), pb.E_Handle).(pb.Handle), string(field.Parent().Name()+"."+field.Name())
			if kind == pb.Handle_HANDLE_UNSPECIFIED {
				if text := strings.Fields(plainText); !slices.Contains(text, string(field.Name())) && !slices.Contains(text, full) {
					t.Errorf("%s is not marked as a handle, nor listed as plain text", full)
				}
				return
			}
			handles++
			_, err := f.invoke(f.ctx, handles%2, method, fmt.Sprintf(request, `"nobody"`))
			if !strings.Contains(fmt.Sprint(err), `has the name or handle "nobody"`) {
				t.Errorf("%s %s: got %v", method.Name(), request, err)
			}
		})
	}
	if handles == 0 {
		t.Error("the walk has found no handle")
	}
}

// withNamedField makes the grid "mesh", and on it "u" with each point's offset as its value.
func (f *fixture) withNamedField() *fixture {
	f.t.Helper()
	f.create("grid", "CreateGrid", gridText(2, 3, 4)+`name:"mesh" decomposition{autotune{}}`)
	f.create("u", "CreateField", `grid:"mesh" name:"u"`)
	f.call(0, "Execute", `program{fields{key:"f" value:"u"} `+sweepText("f", "i + nx*(j + ny*k)", "MODE_SET")+"}")
	return f
}

func (f *fixture) names() map[string]string {
	f.t.Helper()
	return f.call(0, "ListNames", "").(*pb.ListNamesResponse).GetHandles()
}

func TestAProgramKeepsTheObjectsThatItsNamesMeant(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 2).withNamedField()
	f.call(1, "Export", `field:"u" name:"out" box{lo{} hi{x:2 y:3 z:1}}`)
	f.call(1, "CreateProgram", `name:"step" program{grid:"mesh" fields{key:"f" value:"u"} `+
		sweepText("f", "1", "MODE_ADD")+`operations{export{buffer:"out"}}}`)
	f.call(0, "SetName", `id:"out" name:"moved"`)
	f.call(0, "SetName", `id:"u" name:"out"`)
	f.call(1, "RunProgram", `program:"step" iterations:3`)
	f.expectU(24, 3)
	for through := range 2 {
		stream := must.Have(f.stub(through).ReadBuffer(f.ctx, &pb.ReadBufferRequest{Buffer: "moved"}))(t)
		f.expectRamp(must.Have(drain(nil, stream))(t), 6, 3)
	}
	f.call(0, "Free", `id:"mesh"`)
	if left := f.names(); len(left) != 0 {
		t.Errorf("%v outlive their grid", left)
	}
}

func TestOnlyAProgramThatListsNoFieldsFindsThemByName(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 2).withNamedField()
	for _, name := range []string{"v", "s"} {
		f.call(0, "CreateField", fmt.Sprintf(`grid:"u" name:%q`, name))
	}
	f.call(0, "CreateField", `grid:"u" name:"c" data_type:DATA_TYPE_COMPLEX128`)
	operations := `scalars{key:"s" value:5} ` + sweepText("c.im", "u + s + 0*x", "MODE_SET") +
		sweepText("v", "c.im", "MODE_SET") + `operations{rotate{fields:["u", "v"]}}`
	f.call(1, "Execute", "program{"+operations+"}")
	f.expectU(24, 5)
	_, err := f.try(0, "Execute", `program{fields{key:"c" value:"c"} `+operations+"}")
	f.expectStatus(err, invalid, `"u"`)
}

func TestAStreamWritesOneBufferByNameOrHandle(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 2).withNamedField()
	f.create("in", "StageImport", `field:"u" name:"in" box{lo{} hi{x:2 y:1 z:1}}`)
	f.create("other", "StageImport", `field:"u" name:"other"`)
	write := func(second string) error {
		stream := must.Have(f.stub(1).WriteBuffer(f.ctx))(t)
		for _, buffer := range []string{"in", second} {
			if err := stream.Send(&pb.WriteBufferRequest{Buffer: buffer, Data: make([]byte, 8)}); !errors.Is(err, io.EOF) {
				f.check(err)
			}
		}
		_, err := stream.CloseAndRecv()
		return err
	}
	f.expectStatus(write(f.handles["other"]), invalid, `"in"`, f.handles["other"])
	f.check(write(f.handles["in"]))
	f.call(0, "Import", `buffer:"in"`)
	if values := must.Have(f.download(0, "u"))(t); !slices.Equal(values[:3], []float64{0, 0, 2}) {
		t.Errorf("the field starts with %v, want two zeros and 2", values[:3])
	}
}

func TestNamedObjectsOutliveTheirSession(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 2)
	must.Have(must.Have(f.stub(1).OpenSession(f.ctx, &pb.OpenSessionRequest{Name: "mine"}))(t).Recv())(t)
	f.call(0, "CreateGrid", gridText(2, 3, 4)+`name:"mesh" session:"mine"`)
	f.create("temporary", "CreateField", `grid:"mesh" session:"mine"`)
	f.call(0, "Free", `id:"mine"`)
	_, err := f.try(0, "GetField", "field:$temporary")
	f.expectStatus(err, notFound, "freed")
	if left := f.names(); len(left) != 1 || left["mesh"] == "" {
		t.Errorf("got the names %v, want only the grid's", left)
	}
}

func TestWrongNamesAreExplained(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 2).withNamedField()
	simulation := must.Have(pb.NewSimulationsClient(f.conns[0]).CreateSimulation(f.ctx, &pb.CreateSimulationRequest{
		Name: "tgv", Source: &pb.CreateSimulationRequest_Case{Case: &pb.Case{
			Flow: "tgv", Shape: &pb.Index{X: 8, Y: 8, Z: 8}, Extent: &pb.Extent{X: 1, Y: 1, Z: 1}, Re: 100, Dt: 0.001,
		}},
	}))(t).GetSimulation()
	for name, want := range map[string]string{"mesh": f.handles["grid"], "u": f.handles["grid"], "tgv": simulation.GetGrid().GetId()} {
		if got := f.call(1, "GetGrid", fmt.Sprintf("grid:%q", name)).(*pb.GetGridResponse).GetGrid().GetId(); got != want {
			t.Errorf("%q stands for the grid %s, want %s", name, got, want)
		}
	}
	if got := f.call(1, "GetField", `field:"tgv/v"`).(*pb.GetFieldResponse).GetField().GetId(); got != simulation.GetFields()["v"].GetId() {
		t.Errorf("tgv/v is %s, want the simulation's v", got)
	}

	f.create("impostor", "CreateField", `grid:"mesh" name:"tgv/u"`)
	f.call(0, "Export", `field:"u" name:"out"`)
	for _, row := range []refusal{
		{"GetField", "unknown", `field:"my-first-try"`, notFound, `"my-first-try"|"tgv/v", "tgv/w", "u"`},
		{"GetField", "another kind", `field:"mesh"`, invalid, `"mesh" is a grid, but a field`},
		{"Free", "a simulation", `id:"tgv"`, invalid, `"tgv" is a simulation`},
		{"GetField", "ambiguous", `field:"tgv/u"`, invalid, "ambiguous|" + f.handles["impostor"] + "|" + simulation.GetFields()["u"].GetId()},
		{"Import", "a handler's refusal", `buffer:"out"`, invalid, `"out" is an export`},
		{"CreateGrid", "taken", gridText(2, 2, 2) + `name:"u" decomposition{autotune{}}`, codes.AlreadyExists, `a field is named "u"`},
	} {
		_, err := f.try(1, row.method, row.request)
		f.expectStatus(err, row.code, strings.Split(row.words, "|")...)
	}
}

func TestARetriedFreeSparesTheNextHolderOfTheName(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 1).withNamedField()
	once := metadata.AppendToOutgoingContext(f.ctx, "rankd-request-id", "free-u")
	must.Have(f.stub(0).Free(once, &pb.FreeRequest{Id: "u"}))(t)
	f.create("next", "CreateField", `grid:"mesh" name:"u"`)
	must.Have(f.stub(0).Free(once, &pb.FreeRequest{Id: "u"}))(t)
	if got := f.names()["u"]; got != f.handles["next"] {
		t.Errorf("u is %q, want the new field %s", got, f.handles["next"])
	}
}

func TestASnapshotIsAwaitedByName(t *testing.T) {
	t.Parallel()
	f := newFixture(t, 2).withNamedField()
	snapshots := pb.NewSnapshotsClient(f.conns[1])
	for step := range int64(2) {
		must.Have(snapshots.StartSnapshot(f.ctx, &pb.StartSnapshotRequest{Prefix: "s", Step: step, Name: "last", Fields: map[string]string{"f": "u"}}))(t)
		path := must.Have(snapshots.WaitSnapshot(f.ctx, &pb.WaitSnapshotRequest{Id: "last"}))(t).GetPath()
		if want := fmt.Sprintf("s_%06d.zarr", step); !strings.HasSuffix(path, want) {
			t.Errorf("got %s, want %s", path, want)
		}
	}
}
