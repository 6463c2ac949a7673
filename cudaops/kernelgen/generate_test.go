//go:build !cuda

package kernelgen_test

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rankd/rankd/cudaops/kernelgen"
	"github.com/rankd/rankd/cudaops/nvrtc"
	"github.com/rankd/rankd/internal/compact"
	"github.com/rankd/rankd/internal/compiler/expr"
	"github.com/rankd/rankd/internal/compiler/sweep"
	"github.com/rankd/rankd/internal/device"
	"github.com/rankd/rankd/internal/grid/decomp"
	"github.com/rankd/rankd/internal/grid/mesh"
)

// The conformance suite checks what these kernels compute. The tests here need
// NVRTC alone, and check that they compile and how they use registers.

type kernelCase struct {
	shape       [3]int
	axis, ranks int
	dataType    device.Type
	stages      string // separated by "|", their assignments by ";"; a reduction goes to s
}

func (c kernelCase) passes(t *testing.T, form mesh.Form) (passes []*device.Pass) {
	t.Helper()
	schemes, err := compact.NewSet(compact.Options{})
	grid := &mesh.Grid{Layout: decomp.Slabs(c.shape, 2, c.ranks), Extent: [3]float64{1, 2, 3}, Schemes: schemes}
	grid.Forms[max(c.axis, 0)] = form
	scope := sweep.NewScope(grid)
	wide, wideErr := compact.Custom(0.499, -4, []float64{1, 2, 3, 4, 5, 6, 7, 8, 9}, 0)
	explicit, explicitErr := compact.Custom(0, 0, []float64{-1, 1}, 1)
	faint, faintErr := compact.Custom(1e-12, -1, []float64{-1, 1e-60, 1}, 1)
	errs := []error{faintErr, scope.NameOperator("faint", sweep.Operator{Scheme: faint}), err, wideErr, explicitErr, scope.NameOperator("wide", sweep.Operator{Scheme: wide}), scope.NameOperator("explicit", sweep.Operator{Scheme: explicit})}
	for _, name := range strings.Fields("u v w ru rv rw pu pv pw a b c users_name") {
		errs = append(errs, scope.NameVariable(name, scope.AddVariable(sweep.Variable{Type: c.dataType, Spans: [3]bool{true, true, true}})))
	}
	scalar := scope.AddVariable(sweep.Variable{})
	errs = append(errs, scope.NameVariable("s", scalar))
	scope.AddProfiles()
	spec := sweep.Spec{Axis: c.axis, Box: decomp.Whole(c.shape)}
	for stage := range strings.SplitSeq(c.stages, "|") {
		var lines []sweep.Assignment
		for line := range strings.SplitSeq(stage, ";") {
			target, expression, _ := strings.Cut(line, " = ")
			assignment := sweep.Assignment{Target: strings.TrimSpace(target), Expression: expression}
			if assignment.Target == "s" {
				assignment.Mode = sweep.Max
			}
			lines = append(lines, assignment)
		}
		spec.Stages = append(spec.Stages, lines)
	}
	outline, err := scope.Outline(spec, kernelgen.LongestLine())
	if err := errors.Join(append(errs, err)...); err != nil {
		t.Fatal(err)
	}
	for _, step := range outline.Steps(c.ranks - 1) {
		step.Pass.Arrays = slices.Repeat([]device.Array{device.Dense(c.dataType, step.Pass.Shape)}, len(step.Operands))
		for i, operand := range step.Operands {
			if operand.Variable > scalar {
				step.Pass.Arrays[i] = device.Array{Stride: [3]int{mesh.StretchedAxis: 1}}
			}
		}
		passes = append(passes, step.Pass)
	}
	return passes
}

func (c kernelCase) modules(t *testing.T, form mesh.Form) (modules []*kernelgen.Module) {
	t.Helper()
	for _, pass := range c.passes(t, form) {
		modules = append(modules, kernelgen.Generate(pass, kernelgen.Variant{}))
	}
	return modules
}

// compile returns the assembler's report on each of the case's modules.
func (c kernelCase) compile(t *testing.T, form mesh.Form) (reports []string) {
	t.Helper()
	for _, module := range c.modules(t, form) {
		reports = append(reports, report(t, module.Source))
	}
	return reports
}

func report(t *testing.T, source string) string {
	t.Helper()
	compiler, err := nvrtc.Load()
	if missing := (*nvrtc.MissingError)(nil); errors.As(err, &missing) {
		t.Skip("NVRTC is not on the library path; make test puts it there")
	} else if err != nil {
		t.Fatal(err)
	}
	text, err := compiler.Report(source, 90)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func transport(along string) string {
	var lines []string
	for _, f := range []string{"u", "v", "w"} {
		lines = append(lines, fmt.Sprintf("r%[1]s = r%[1]s + (0.1*d2(%[1]s) - 0.5*(%[2]s*d1(%[1]s) + d1(%[2]s*%[1]s)))", f, along))
	}
	return strings.Join(lines, ";")
}

func spills(report string) bool {
	return regexp.MustCompile(`[1-9]\d* bytes (spill stores|stack frame)`).MatchString(report)
}

func TestKernelsBetweenWallsStayInRegisters(t *testing.T) {
	walls := mesh.Form{Low: mesh.Dirichlet, High: mesh.Dirichlet}
	channel := mesh.Form{Low: mesh.Dirichlet, High: mesh.Dirichlet, Clustering: mesh.TopBottom, Beta: 0.25}
	for c, form := range map[kernelCase]mesh.Form{
		{[3]int{512, 257, 256}, 1, 1, device.Float64, transport("v")}:         channel,
		{[3]int{512, 257, 256}, 1, 1, device.Float32, "a = ivp(a) + dvp(b)"}:  channel,
		{[3]int{513, 256, 32}, 0, 1, device.Float64, "a = d1(u*u) + d2(u)"}:   walls,
		{[3]int{64, 64, 257}, 2, 4, device.Float64, "a = ipv(a); b = dpv(a)"}: walls,
	} {
		if reports := c.compile(t, form); len(reports) != 1 || spills(reports[0]) {
			t.Errorf("%+v is not one kernel without spills:\n%s", c, reports)
		}
	}
}

func TestTheFlowStepsKernelsStayInRegisters(t *testing.T) {
	const update = "| u = u + 2*ru + 3*pu + a; v = v + 2*rv + 3*pv + b; w = w + 2*rw + 3*pw + c | a = dvp(u); b = ivp(v); c = ivp(w)"
	for _, dataType := range []device.Type{device.Float64, device.Float32} {
		for _, c := range []kernelCase{
			{axis: 2, stages: transport("w")},
			{axis: 1, stages: transport("v")},
			{axis: 0, stages: transport("u") + update},
			{axis: 1, stages: "a = ivp(a) + dvp(b); b = ivp(c)"},
			{axis: 0, stages: "u = u - dpv(a); v = v - ipv(b); w = w - ipv(c) | s = abs(u) + abs(v) + abs(w)"},
		} {
			c.shape, c.ranks, c.dataType = [3]int{512, 512, 512}, 1, dataType
			if reports := c.compile(t, mesh.Form{}); len(reports) != 1 || spills(reports[0]) {
				t.Errorf("%+v is not one kernel without spills:\n%s", c, reports)
			}
		}
	}
}

func TestTransportAcrossSlabsStaysInRegisters(t *testing.T) {
	for _, shape := range [][3]int{{512, 512, 512}, {1024, 1024, 128}} {
		c := kernelCase{shape, 2, 8, device.Float64, transport("w")}
		reports := c.compile(t, mesh.Form{})
		if t.Log(reports); len(reports) != 1 || spills(reports[0]) {
			t.Errorf("%+v is not one module without spills", c)
		}
	}
}

func TestNumbersBeyondTheRangeOfFloat32Compile(t *testing.T) {
	c := kernelCase{shape: [3]int{8, 64, 2}, axis: 1, ranks: 1, dataType: device.Float32, stages: "a = faint(u) + 1e-60*v + 1e60*w"}
	if text := c.compile(t, mesh.Form{})[0]; !strings.Contains(text, "registers") {
		t.Errorf("no kernel was assembled:\n%s", text)
	}
}

func TestALoneSolveMayTakeADoubleBlock(t *testing.T) {
	pass := kernelCase{shape: [3]int{512, 512, 512}, axis: 2, ranks: 1, stages: "a = d1(u)"}.passes(t, mesh.Form{})[0]
	module := kernelgen.Generate(pass, kernelgen.Variants(pass)[1])
	if text := report(t, module.Source); module.Main.Threads != 1024 || spills(text) {
		t.Errorf("%+v:\n%s", module.Main, text)
	}
}

func TestALongWalledLineAlongXHasAVariantThatSharesItsMultiprocessor(t *testing.T) {
	walls := mesh.Form{Low: mesh.Dirichlet, High: mesh.Dirichlet}
	pass := kernelCase{shape: [3]int{1025, 512, 64}, ranks: 1, stages: "a = d1(u) + pu"}.passes(t, walls)[0]
	variant := kernelgen.Variant{Lines: 1, Resident: 3, Staged: true}
	source := kernelgen.Generate(pass, variant).Source
	if text := report(t, source); !slices.Contains(kernelgen.Variants(pass), variant) || spills(text) || !strings.Contains(source, "::prefetchSegment") {
		t.Errorf("of the variants %v, %v should fetch ahead without spills:\n%s", kernelgen.Variants(pass), variant, text)
	}
}

func TestAStoreWaitsUntilTheOldValuesOfItsArrayHaveBeenUsed(t *testing.T) {
	for _, stages := range []string{"a = u; u = u + a*d1(u)", "a = d1(u); s = a*d2(v)"} {
		source := kernelCase{shape: [3]int{64, 8, 8}, ranks: 1, stages: stages}.modules(t, mesh.Form{})[0].Source
		if found := regexp.MustCompile(`::load.*\n.*::store.*`).FindString(source); found != "" {
			t.Errorf("%q writes straight after a read:\n%s", stages, found)
		}
	}
}

func TestFourierKernelsStayInRegisters(t *testing.T) {
	filter := func(n int) string {
		return kernelgen.GenerateFilter(&device.Pass{
			Shape: [3]int{257, 512, n}, Axis: 2, Stores: []device.Store{{}}, Nodes: []expr.Node{{Op: expr.Index, Ref: 2}},
			Arrays: []device.Array{{Stride: [3]int{2, 514, 514 * 512}}},
		}).Source
	}
	for name, source := range map[string]string{
		"filter of 512": filter(512),
		"filter of 256": filter(256),
		"real lines":    kernelgen.GenerateFFT(kernelgen.LineFFT{Length: 384, Lines: 768 * 768}).Source,
		"complex lines": kernelgen.GenerateFFT(kernelgen.LineFFT{Length: 840, Lines: 385 * 768, Inner: 385}).Source,
	} {
		if text := report(t, source); spills(text) {
			t.Errorf("%s spills:\n%s", name, text)
		}
	}
}

func TestEveryKindOfKernelCompiles(t *testing.T) {
	const functions = "u = where(u < v && v <= 1/0 && u != w && u == x, sin(u)*cos(v)/tan(w) - tanh(exp(-u))^log(sqrt(abs(v))), " +
		"min(floor(u), max(mod(v, 2), atan2(isfinite(w), noise(1, k)))))"
	const solves = "u = wide(u) + d1(v*yc); v = explicit(v) | w = d2(u) | s = w"
	for _, c := range []kernelCase{
		{[3]int{7, 5, 3}, sweep.NoAxis, 1, device.Float64, functions},
		{[3]int{8, 5, 3}, sweep.NoAxis, 1, device.Float32, functions},
		{[3]int{1, 1, 1}, 0, 1, device.Float64, solves},
		{[3]int{300, 3, 300}, 1, 1, device.Float64, solves},
		{[3]int{33, 257, 2}, 1, 1, device.Float32, solves},
		{[3]int{2048, 2, 2}, 0, 1, device.Float64, solves},
		{[3]int{4097, 2, 2}, 0, 1, device.Float64, solves},
		{[3]int{64, 64, 9}, 2, 4, device.Float64, solves},
		{[3]int{2048, 1024, 2050}, 2, 2, device.Float64, solves},
	} {
		for _, report := range c.compile(t, mesh.Form{}) {
			if !strings.Contains(report, "Used") {
				t.Errorf("%+v: the assembler did not run: %s", c, report)
			}
		}
	}
}

func TestAReductionCompilesWithItsEpilogue(t *testing.T) {
	for _, shape := range [][3]int{{8, 2, 2}, {64, 64, 8}, {512, 512, 64}} {
		pass := kernelCase{shape, 0, 1, device.Float32, "s = d1(u)"}.passes(t, mesh.Form{})[0]
		pass.Epilogue = &device.Epilogue{
			Nodes:  []expr.Node{{Op: expr.Load}, {Op: expr.Const, Value: 2}, {Op: expr.Max, Args: [3]expr.ID{0, 1}}},
			Stores: []device.Store{{Array: 1, Node: 2, Add: true}},
		}
		if text := report(t, kernelgen.Generate(pass, kernelgen.Variant{}).Source); spills(text) {
			t.Errorf("%v spills:\n%s", shape, text)
		}
	}
}

func TestUsersTextNeverReachesTheSource(t *testing.T) {
	c := kernelCase{[3]int{8, 8, 8}, 0, 1, device.Float64, "users_name = wide(users_name)"}
	if source := c.modules(t, mesh.Form{})[0].Source; strings.Contains(source, "users_name") || strings.Contains(source, "wide(") {
		t.Errorf("the source holds a name from the request:\n%s", source)
	}
}
