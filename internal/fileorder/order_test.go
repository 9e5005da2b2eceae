package fileorder

import (
	"testing"
	"time"

	"github.com/orderly/orderly/internal/config"
)

var (
	earlier = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	later   = earlier.Add(time.Hour)
)

func TestNamesRankAsPeopleCount(t *testing.T) {
	for order, names := range map[Order][]string{
		Order(config.ByName): {
			"0-history-orders.parquet", "0-a.csv", "2026/9/a.csv", "2026/10/a.csv", "export-9.csv.gz", "export-010.csv", "export-10.csv",
			"orders.csv", "orders.csv.gz", "orders (1).CSV", "orders (2).csv", "orders (10).csv", "orders-1772323200.csv",
		},
		"%d.%m.%Y": {"0-history-orders.parquet", "test.csv", "z-1.1.1969.csv", "b-31.03.2026.csv", "a-01.04.2026.csv", "b-1.4.2026-31.12.2020.csv", "v2-131.01.2020-2.4.2026.csv"},
		"%b-%Y":    {"grammar-2030/Dec-2025.csv", "all-Jan-2026.csv", "all-März-2026.csv", "all-Apr-2026.csv"},
	} {
		for i := 1; i < len(names); i++ {
			a, b := names[i-1], names[i]
			if order.Rank(Export{Name: a, Written: later}, a) >= order.Rank(Export{Name: b, Written: earlier}, b) {
				t.Errorf("by %q, %s does not rank below %s", order, a, b)
			}
		}
	}
}

func TestPartsRankWithTheirDelivery(t *testing.T) {
	order := Order(config.ByName)
	ranks := []Rank{
		order.Rank(Export{Name: "n/a"}, "n/a/p9.csv"),
		order.Rank(Export{Name: "n/a"}, "n/a/p10.csv"),
		order.Rank(Export{Name: "n/a-b"}, "n/a-b/p1.csv"),
	}
	if ranks[0] >= ranks[1] || ranks[1] >= ranks[2] {
		t.Errorf("out of order: %q", ranks)
	}
}

func TestTimeRanksBeforeTheName(t *testing.T) {
	order := Order(config.ByTime)
	if order.Rank(Export{Name: "b", Written: earlier}, "b") >= order.Rank(Export{Name: "a", Written: later}, "a") {
		t.Error("the later file ranks lower")
	}
	if got := order.Uncertainty(Export{Name: "31.03.2026", Written: earlier}, Export{Name: "01.04.2026", Written: later}); got != Sure {
		t.Errorf("got %q, want a sure rank", got)
	}
}

func TestStoredFormOfARankNeverChanges(t *testing.T) {
	got := Order("%Y").Rank(Export{Name: "1970"}, "1970/p1.csv")
	if want := Rank("\x02\x80\x00\x00\x00\x00\x00\x00\x00" + "00001970\x001970\x00" + "00001970/p00000001\x001970/p1.csv\x00"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPatternAdmitsOnlyNamesThatHaveIt(t *testing.T) {
	for name, want := range map[string]bool{"all-31.03.2026.csv": true, "all-31.02.2026.csv": false, "1.3.20261.csv": false, "test.csv": false, "0-history-a.parquet": true} {
		if got := Order("%d.%m.%Y").Admits(name); got != want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestWhenARankByNameIsSure(t *testing.T) {
	for _, c := range []struct {
		lesser, greater string
		// What holds if the lesser was written earlier, later, and later with later days.
		want [3]Uncertainty
	}{
		{"export-9.csv", "export-10.csv", [3]Uncertainty{Sure, Sure, Wrapped}},
		{"orders.csv", "orders (1).csv", [3]Uncertainty{Sure, Written, Wrapped}},
		{"orders.csv", "orders.json", [3]Uncertainty{Sure, Written, Wrapped}},
		{"07bc.csv", "f3a1.csv", [3]Uncertainty{Sure, Written, Wrapped}},
		{"all-2026-03-01.csv", "test.csv", [3]Uncertainty{Sure, Written, Wrapped}},
		{"2026-03-01-07bc.csv", "2026-03-01-f3a1.csv", [3]Uncertainty{Sure, Written, Wrapped}},
		{"2026-03-01-f3a1.csv", "2026-03-02-07bc.csv", [3]Uncertainty{}},
		{"2026/9/z.csv", "2026/10/a.csv", [3]Uncertainty{}},
		{"x_2026_03_09_z.csv", "x_2026_03_10_a.csv", [3]Uncertainty{}},
		{"year=2026/month=3/day=9/z", "year=2026/month=3/day=10/a", [3]Uncertainty{}},
		{"20260301T0200-z.csv", "20260302T0100-a.csv", [3]Uncertainty{}},
		{"part-3-2026-03-01.csv", "part-4-2026-03-01.csv", [3]Uncertainty{Sure, Sure, Wrapped}},
		{"2026-03-31/all-31.03.2026.csv", "2026-04-01/all-01.04.2026.csv", [3]Uncertainty{}},
		{"0-history-orders.parquet", "a.csv", [3]Uncertainty{}},
		{"all-01.04.2026.csv", "all-31.03.2026.csv", [3]Uncertainty{YearLast, YearLast, YearLast}},
		{"all-01-04-2026_10-00.csv", "all-31-03-2026_10-00.csv", [3]Uncertainty{YearLast, YearLast, YearLast}},
		{"01042026.csv", "31032026.csv", [3]Uncertainty{YearLast, YearLast, YearLast}},
		{"01-2027.csv", "12-2026.csv", [3]Uncertainty{YearLast, YearLast, YearLast}},
		{"2026/Apr/a.csv", "2026/Mar/a.csv", [3]Uncertainty{MonthName, MonthName, MonthName}},
	} {
		greater := Export{Name: c.greater, Written: earlier.Add(time.Minute), LastDay: 5}
		for i, lesser := range []Export{{c.lesser, earlier, 6}, {c.lesser, later, 5}, {c.lesser, later, 6}} {
			if got := Order(config.ByName).Uncertainty(lesser, greater); got != c.want[i] {
				t.Errorf("%s below %s, case %d: got %q, want %q", c.lesser, c.greater, i, got, c.want[i])
			}
		}
	}
}
