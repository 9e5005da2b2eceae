package infer_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/orderly/orderly/internal/decode"
	"github.com/orderly/orderly/internal/draft/infer"
)

// shown spells the first rows of a draft, with ∅ for null.
func shown(draft infer.Draft) string {
	var rows []string
	for _, row := range draft.Rehearsal.First {
		var values []string
		for _, c := range draft.Rehearsal.Columns {
			if value := row.Values[c.Name]; value != nil {
				values = append(values, *value)
			} else {
				values = append(values, "∅")
			}
		}
		rows = append(rows, strings.Join(values, "|"))
	}
	return strings.Join(rows, "\n")
}

// wantRows checks that the draft loads just these rows as it stands, and has these phrases.
func wantRows(t *testing.T, files []decode.File, rows string, phrases ...string) infer.Draft {
	t.Helper()
	draft := wantDraft(t, files, strings.Count(rows, "\n")+1, phrases...)
	if got := shown(draft); got != rows || len(draft.Decisions) > 0 {
		t.Errorf("got\n%s\nwant\n%s\nby\n%s", got, rows, draft.YAML)
	}
	return draft
}

// wantDecision checks that the files wait for one line, and load these rows once that is decided.
func wantDecision(t *testing.T, files []decode.File, start, rows string) infer.Draft {
	t.Helper()
	draft := must(draftOf(t, files))
	if len(draft.Decisions) != 1 || !strings.HasPrefix(draft.Decisions[0].Text, start) || shown(draft) != rows {
		t.Fatalf("got %v and\n%s\nwant %s and\n%s\nby\n%s", draft.Decisions, shown(draft), start, rows, draft.YAML)
	}
	contains(t, strings.Split(string(draft.YAML), "\n")[draft.Decisions[0].Line-1], start)
	_, err := parse(t, string(draft.YAML))
	contains(t, fmt.Sprint(err), fmt.Sprintf("line %d: %s", draft.Decisions[0].Line, start))
	return draft
}

func TestFirstRowsAreShownAsTheyWouldLoad(t *testing.T) {
	wantRows(t, one("a.jsonl", `{"id": -7, "day": "1999-12-31", "seen": "2026-01-31 10:00", "at": "2026-01-31T10:00:00.5+02:00", "fee": 0.00, "net": "1,234.50",`+
		`"paid": true, "ref": "123E4567-e89b-12d3-a456-426614174000", "items": [1], "note": null, "name": " Ann\t"}`),
		"-7|1999-12-31|2026-01-31 10:00:00|2026-01-31 08:00:00.5+00|0.00|1234.50|true|123e4567-e89b-12d3-a456-426614174000|[1]|∅|Ann", "tidy: true")
}

func TestMoneyIsANumberDespitePlaceholdersAndWrapping(t *testing.T) {
	wantRows(t, one("a.csv", "day,fee,paid on,tax,note\n2026-01-31,--,N/A,--,--\n2026-01-31,-1.50,2026-02-01,--,x\n"),
		"2026-01-31|∅|∅|∅|∅\n2026-01-31|-1.50|2026-02-01|∅|x", `nulls: ["--", "N/A"]`, "fee: numeric", "tax: numeric", "paid_on: date")
	wantRows(t, one("a.csv", "day,discount,branch,ref\n2026-01-31,'-10.68','01234,=\"007\"\n2026-01-31,'-2,'56789,=\"8\"\n"),
		"2026-01-31|-10.68|'01234|007\n2026-01-31|-2|'56789|8", "discount: numeric")
	wantRows(t, one("a.csv", "day,note\n2026-01-31,#N/A\n2026-01-31,x\n"), "2026-01-31|∅\n2026-01-31|x")
	wantRows(t, one("a.csv", "day,fee,country\n2026-01-31,NA,DE\n2026-01-31,1.5,FR\n"), "2026-01-31|∅|DE\n2026-01-31|1.5|FR")
	wantRows(t, one("a.csv", "day,note,discount code,refund date\n2026-01-31,-,,\n2026-01-31,x,,\n"), "2026-01-31|-|∅|∅\n2026-01-31|x|∅|∅",
		"discount_code: text", "refund_date: text")
}

func TestNoValueIsLostToAType(t *testing.T) {
	namibia := wantRows(t, one("a.csv", "day,fee,country\n2026-01-31,NA,DE\n2026-01-31,1.5,NA\n"), "2026-01-31|∅|DE\n2026-01-31|1.5|NA", `fee: {type: numeric, nulls: ["NA"]}`)
	contains(t, strings.Join(namibia.Doubts, "\n"), "`nulls`")
	wantRows(t, one("a.csv", "day,total\n2026-01-31,$1.50\n2026-01-31,€2.50\n"), "2026-01-31|$1.50\n2026-01-31|€2.50")
	wantRows(t, one("a.csv", "day,total,currency\n2026-01-31,$1.50,USD\n2026-01-31,€2.50,EUR\n"), "2026-01-31|1.50|USD\n2026-01-31|2.50|EUR")
	wantRows(t, one("a.csv", "day,total\n2026-01-31,- $1.50\n2026-01-31,($2.50)\n"), "2026-01-31|-1.50\n2026-01-31|-2.50")
	wantRows(t, one("a.csv", "id,day\n1,26/01/05\n2,26/01/06\n3,26/01/27\n"), "1|2026-01-05\n2|2026-01-06\n3|2026-01-27")
	wantRows(t, one("a.csv", "id,day\n1,25/01/26\n2,26/01/26\n3,27/01/26\n"), "1|2026-01-25\n2|2026-01-26\n3|2026-01-27")
}

func TestEveryRowHasTheDay(t *testing.T) {
	wantRows(t, one("a.csv", "order date,booked\n2026-01-30,2026-01-31\n,2026-02-01\n"), "2026-01-30|2026-01-31\n∅|2026-02-01", "day: booked")
	wantDraft(t, one("a.csv", "ship date,booked\n2026-01-30,2026-01-31\n"), 1, "day: booked")
	wantRows(t, one("2026-02-02/a.csv", "id,paid,n,m\n1,2026-01-31,1,1\n2,,2,2\n"), "1|2026-01-31|1|1|2026-02-02\n2|∅|2|2|2026-02-02")
	wantDecision(t, one("a.csv", "order_id,paid,n,m\n1,2026-01-31,1,1\n2,,2,2\n3,2026-01-31,3,3\n"), "decide max_bad_rows: 1", "1|2026-01-31|1|1\n3|2026-01-31|3|3")

	settlement := must(draftOf(t, one("a.csv", "start,posted,amount\n2026-01-01,,9\n,2026-01-02,4\n2026-01-01,2026-01-03,5\n")))
	contains(t, string(settlement.YAML), `sql: "coalesce(posted, start)"`, "day: row_date")
	contains(t, shown(settlement), "2026-01-01|∅|9|2026-01-01\n∅|2026-01-02|4|2026-01-02\n2026-01-01|2026-01-03|5|2026-01-03")
}

func TestTheRealHeaderIsFound(t *testing.T) {
	for _, above := range []string{
		"Column1,Column2,Column3\n", "Unnamed: 0,Unnamed: 1,Unnamed: 2\n", "0,1,2\n", "A,B,C\n", "Order,,Money\n", "--,--,--\nFrom,2026-01-01,--\n",
		"Report,Column2,Column3\n" + strings.Repeat("A note\n", 40),
	} {
		wantRows(t, one("a.csv", above+"id,day,total\n1,2026-01-31,2.50\n"), "1|2026-01-31|2.50", "total: numeric")
	}
	wantRows(t, one("2026-01-31.csv", "Column1,Column2\nid,total\n1,2.50\n"), "1|2.50|2026-01-31")
	wantRows(t, one("a.csv", "Column1,Column2\nx,2026-01-31\n"), "x|2026-01-31", "day: column2")
}

func TestLinesThatArePlainlyNoRowsAreLeftOut(t *testing.T) {
	const header, first, second = "id,day,note,total\n", "1,2026-01-30,Total care,2.50\n", "2,2026-01-31,b,3.00\n"
	const rows = "1|2026-01-30|Total care|2.50\n2|2026-01-31|b|3.00"
	for _, closing := range []string{
		"\n4 record(s) downloaded\n", "2,record(s) downloaded,\nSeller ID : ann\n", "\"2\",\"record(s) downloaded\",\"\",\"\"\nSeller ID : ann,,,\n",
		"Total,,,5.50\n", ",,Grand Total:,5.50\n", "--------\n共2笔记录\n", "Generated on 2026-02-01 by ann\n", "TRAILER,2,5.50\n", "(2 rows)\n",
	} {
		wantRows(t, one("a.csv", header+first+second+closing), rows, " footer: ")
	}
	wantRows(t, one("a.csv", header+"(no),(date),(text),(EUR)\n"+first+"# checked\n"+second), rows, " skip_matching: ")
	wantRows(t, one("a.csv", header+first+"Subtotal,,,2.50\n"+second+"Subtotal,,,3.00\n"), rows)
	wantRows(t, one("a.csv", "user,id,day,opening balance,closing balance\nann,,,$1.00,\n,1,2026-01-31,,\n,,,,$2.00\n"), "∅|1|2026-01-31|∅|∅")

	// The patterns hold for the next file, and take none of its orders.
	draft := must(draftOf(t, one("a.csv", "name,day\nAnn,2026-01-31\nTotal,\n1 record(s) downloaded\n")))
	if rows, err := load(t, string(draft.YAML), file("b.csv", "name,day\nTotal Energies,2026-02-01\n商店Total,2026-02-01\nTotal,\n2 record(s) downloaded\n")); rows != 2 || err != nil {
		t.Errorf("%d rows, %v", rows, err)
	}
}

func TestRowThatDescribesTheColumnsIsLeftOut(t *testing.T) {
	const header, orders = "Order ID,Created Time,Status,Order Amount\n", "5771,2026-01-30 10:00,Paid,2.50\n5772,2026-01-31 11:00,Paid,3\n"
	const rows = "5771|2026-01-30 10:00:00|Paid|2.50\n5772|2026-01-31 11:00:00|Paid|3"
	for _, description := range []string{
		"Platform unique order ID.,Order created time.,Current order status.,\"Paid by the buyer, in 1 currency.\"\n",
		"訂單編號,建立時間,狀態,金額\n",
		"\"The \"\"id\"\" (unique)\",When,,How much\nRequired,Required,Optional,Optional\n",
	} {
		wantRows(t, one("a.csv", header+description+orders), rows, "order_amount: numeric", "created_time: timestamp", " skip_matching: ", "key: [order_id]")
	}
	// An order that only lacks its date is no description.
	wantDecision(t, one("a.csv", "ref,day,total\nA-1,pending,5 EUR\nA-2,2026-01-30,6 EUR\nA-3,2026-01-31,7 EUR\n"), "decide max_bad_rows", "A-2|2026-01-30|6\nA-3|2026-01-31|7")
}

func TestTrailerThatCountsTheRecordsCatchesAFileCutShort(t *testing.T) {
	export := func(records, stated int, trailer string) decode.File {
		return file("a.csv", "name,day,note,total\n"+strings.Repeat("Ann,2026-01-30,a,2.50\n", records)+fmt.Sprintf(trailer, stated))
	}
	for _, trailer := range []string{
		"%d record(s) downloaded\n", "\"%d\",\"record(s) downloaded\",\"\",\"\"\nSeller ID : ann,,,\n", "(%d rows)\n", "Total records: %d\n", "--------\n共%d笔记录\n",
		"TRAILER,%06d,7.50\n", "TRAILER,\"1,207.50\",2026-03-03,%d,x\n", "T,%d\n", "Total,,,7.50\nRecord count,%d\n",
	} {
		draft := wantDraft(t, []decode.File{export(3, 3, trailer)}, 3, " footer: ", " totals: {count: ")
		if rows, err := load(t, string(draft.YAML), export(12, 12, trailer)); rows != 12 || err != nil {
			t.Errorf("%q: the next file gave %d rows, %v", trailer, rows, err)
		}
		for _, cut := range []decode.File{export(11, 12, trailer), export(11, 0, "%.0d")} {
			if _, err := load(t, string(draft.YAML), cut); err == nil {
				t.Errorf("%q: a file that was cut short loaded by\n%s", trailer, draft.YAML)
			}
		}
	}
	lacks(t, string(must(draftOf(t, []decode.File{export(3, 3, "Total,,,%d\n")})).YAML), "totals")
}

func TestWholeNumbersAreAmountsUnlessSomethingSaysOtherwise(t *testing.T) {
	const content = "fecha,Cargo,Envío,Cantidad,Teléfono,Kontakt,Id de tienda\n2026-01-30,12990,0,1,912345678,56912345678,7\n2026-01-31,990,3500,2,987654321,56987654321,7\n"
	wantDraft(t, one("a.csv", content), 2, "cargo: numeric", "envío: numeric", "cantidad: bigint", "teléfono: text", "kontakt: text", "id_de_tienda: bigint")
}

func TestSpreadsheetsSerialNumbersAreDates(t *testing.T) {
	wantRows(t, one("a.csv", "id,Order Date,Paid At,total\n1,46082,46082.5,46082\n"), "1|2026-03-01|2026-03-01 12:00:00|46082", `date_format: "serial"`)
}

func TestYearThatMayBeFirstIsLeftToDecide(t *testing.T) {
	wantDecision(t, one("a.csv", "id,day\n1,26/03/01\n2,26/03/02\n"), "decide date_order: dmy", "1|2001-03-26\n2|2002-03-26")
	daily := []decode.File{file("1.csv", "id,day\n1,14/03/26\n"), file("2.csv", "id,day\n2,15/03/26\n")}
	wantDraft(t, daily, 2, "  date_order: dmy")
}

func TestOrderIDIsFoundInAnyLanguage(t *testing.T) {
	export := func(header string, id func(i int) string) []decode.File {
		content := "wann,wer," + header + ",wieviel\n"
		for i := range 30 {
			content += fmt.Sprintf("2026-01-%02d,K%05d,%s,%d\n", i+1, i*i%11, id(i), 1000+i*37%500)
		}
		return one("a.csv", content)
	}
	rising := func(i int) string { return fmt.Sprint("SO-", 9990+3*i) }
	scattered := func(i int) string { return fmt.Sprint(2000007000000000 + i*37919%104729) }
	for header, name := range map[string]string{
		"# de venta": "de_venta", "N.º de venda": "n_o_de_venda", "Número do pedido": "número_do_pedido", "ID del pedido": "id_del_pedido", "订单编号": "订单编号", "訂單編號": "訂單編號",
	} {
		wantDraft(t, export(header, scattered), 30, "  key: ["+name+"]")
	}
	wantDraft(t, export("tilaus", rising), 30, "  key: [tilaus]")
	wantDraft(t, export("tilaus", scattered), 30, "decide key: [tilaus]")
	lacks(t, string(must(draftOf(t, export("tilaus", func(i int) string { return fmt.Sprint(i + 1) }))).YAML), " key: [t")
	lacks(t, string(must(draftOf(t, export("customer", rising))).YAML), " key: [c")
}

func TestALineThatMayBeAnOrderIsNotLeftOut(t *testing.T) {
	const start = "id,day,note,total\n1,2026-01-30,a,2.50\n"
	for _, end := range []string{"2,2026-01-3", "2,2026-01-31,b", "2,,b,3.00\n", "2\n", ",,mug,3.00\n3,2026-01-31,c,1\n", "Thank you\n"} {
		draft := must(draftOf(t, one("a.csv", start+end)))
		if _, err := parse(t, string(draft.YAML)); err == nil || len(draft.Decisions) != 1 {
			t.Errorf("%q: %v, %v\n%s", end, err, draft.Decisions, draft.YAML)
		}
	}
}

func TestDialects(t *testing.T) {
	for _, delimiter := range []string{"~|~", "||", "^", "|~|", "\x01", "::"} {
		content := strings.ReplaceAll("id/day/note\n1/2026-01-31 10:00:00/a, b|c\n", "/", delimiter)
		wantRows(t, one("a.csv", content), "1|2026-01-31 10:00:00|a, b|c")
	}
	wantRows(t, one("a.csv", "id|a|b|day\n1|||2026-01-31\n2|||2026-01-31\n"), "1|∅|∅|2026-01-31\n2|∅|∅|2026-01-31")

	const escaped = "day,note\n2026-01-31,\"a \\\"big\\\" pot\"\n"
	wantRows(t, one("a.csv", escaped), `2026-01-31|a "big" pot`, ` escape: "\\"`)
	wantDecision(t, one("a.csv", escaped+"2026-01-31,C:\\temp\n"), "decide escape:", "2026-01-31|a \"big\" pot\n2026-01-31|C:\temp")
	wantDecision(t, append(one("a.csv", escaped), file("b.csv", "day,note\n2026-01-31,C:\\temp\n")), "decide escape:", `2026-01-31|a "big" pot`)

	const short = "id,day,fee,note\n1,2026-01-31\n2,2026-01-31,1.5\n"
	wantRows(t, one("a.csv", short+"3,2026-01-31,2.5,x\n"), "1|2026-01-31|∅|∅\n2|2026-01-31|1.5|∅\n3|2026-01-31|2.5|x")
	wantDecision(t, one("a.csv", short+"3,2026-01-31,2.5,\n"), "decide short_rows", "1|2026-01-31|∅|∅\n2|2026-01-31|1.5|∅\n3|2026-01-31|2.5|∅")
	wantDecision(t, one("a.csv", "id,day,fee,note\n1,2026-01-31,shifted\n2,2026-01-31,1.5,x\n"), "decide max_bad_rows", "2|2026-01-31|1.5|x")
}

func TestTheLikelierDateOrderIsSuggested(t *testing.T) {
	wantDecision(t, one("a.csv", "id,day\n1,01/04/2026\n2,01/05/2026\n"), "decide date_order: mdy", "1|2026-01-04\n2|2026-01-05")
	wantDecision(t, one("a.csv", "id,day\n1,04/01/2026\n2,05/01/2026\n"), "decide date_order: dmy", "1|2026-01-04\n2|2026-01-05")
}

func TestAZoneWithSeveralMeaningsIsLeftToDecide(t *testing.T) {
	wantDecision(t, one("a.csv", "id,at\n1,2026-01-31 10:00:00 GMT\n2,2026-07-01 10:00:00 BST\n"), "decide timezone: Europe/London",
		"1|2026-01-31 10:00:00+00\n2|2026-07-01 09:00:00+00")
}

func encoded(encoding, text string) string {
	return must(must(htmlindex.Get(encoding)).NewEncoder().String(text))
}

func TestAnEncodingIsSuggestedWithALineToJudgeItBy(t *testing.T) {
	for encoding, text := range map[string]string{
		"gb18030": "北京商店的中国绿茶一盒", "big5": "台灣高山茶的禮盒一個", "shift_jis": "湯のみと急須のセット", "euc-kr": "녹차 선물 세트 하나",
		"windows-1252": "Théière pour les amis de la société", "windows-1251": "Чайник для заварки на стол",
	} {
		content := encoded(encoding, "order date,description of the item in the order\n"+strings.Repeat("2026-01-31,"+text+"\n", 30))
		draft := wantDecision(t, one("a.csv", content), "decide encoding: "+encoding, strings.TrimSpace(strings.Repeat("2026-01-31|"+text+"\n", 3)))
		contains(t, draft.Decisions[0].Text, text)
		contains(t, strings.Join(draft.Doubts, "\n"), text)
	}
}

func TestNoEncodingIsSuggestedThatWouldGarble(t *testing.T) {
	legacy := file("a.csv", encoded("windows-1252", "day,note\n2026-01-31,Théière pour les amis de la société\n"))
	mixed := must(draftOf(t, []decode.File{legacy, file("b.csv", "day,note\n2026-01-31,café\n")}))
	lacks(t, string(mixed.YAML), "encoding")
	contains(t, strings.Join(mixed.Doubts, "\n"), "different encodings")
	contains(t, string(must(draftOf(t, []decode.File{legacy, file("b.csv", "\ufeffday,note\n2026-01-31,café\n")})).YAML), "decide encoding: windows-1252")

	_, err := draftOf(t, one("a.csv", "day,note\n2026-01-31,café\n2026-01-31,thé\n2026-01-31,caf\xc3\n"))
	contains(t, fmt.Sprint(err), "line 4", "damaged")
}

func TestARenamedHeaderIsLeftToDecide(t *testing.T) {
	const renamed = "id,day,Total\n2,2026-02-01,3.50\n"
	files := []decode.File{file("1.csv", "id,day,amount\n1,2026-01-31,2.50\n"), file("2.csv", renamed), file("3.csv", renamed)}
	draft := wantDecision(t, files, `decide from: ["amount", "Total"]`, "1|2026-01-31|2.50")
	lacks(t, string(draft.YAML), "total:")
}
