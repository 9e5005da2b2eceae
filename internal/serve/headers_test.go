package serve_test

import "testing"

func TestNewColumnIsAProblemUntilTheSettingsDealWithIt(t *testing.T) {
	w := newWorld(t)
	w.channels("", "")
	receiver := newReceiver(t)
	w.top = "notify: [{url: " + receiver.url + "}]"
	const header = "id,day,version,amount,status,note"
	w.bucket.Put("in/web/a.csv", []byte(header+"\n1,2026-03-01,1,10,paid,x\n"))
	r := w.start()
	w.run(0, "status", "--strict") // a header of the first load is no news

	w.bucket.Put("in/web/b.csv", []byte(header+",<b>Coupon,Gift\n2,2026-03-01,1,10,paid,x,y,z\n"))
	r.post(w.event(created, "web/b.csv"))
	w.awaitStory(r, 3, "2 new columns are not loaded in source web", `"<b>Coupon", "Gift"`, "ignore_columns", "on_new_column: add")
	wantIn(t, w.run(3, "status", "--json"), `"reasons":["new_column"],"new_headers":["<b>Coupon","Gift"]`)
	w.wantSources(3, "[{shop [] {0 0 0}} {web [new_column] {2 0 0}}]")
	r.awaitMetrics(`orderly_table_problem{reason="new_column",table="orders"} 1`)
	wantNone(t, string(receiver.await("problem orders [new_column] []")[0].body), "Coupon")

	w.table = "ignore_columns: ['*coupon']"
	wantIn(t, w.run(3, "status"), `1 new column is not loaded in source web: "Gift"`)
	w.table = "ignore_columns: ['*coupon', gift]"
	w.run(0, "status", "--strict")
}
