package faults

import (
	"fmt"
	"testing"

	"github.com/orderly/orderly/internal/dev/testrig/model"
)

func TestKillsWhileAnEditIsFoundAndMendedNeverHideIt(t *testing.T) {
	inEachMode(t, func(t *testing.T, mode model.Mode) {
		w, dice := newWorld(t, mode), dice(t)
		w.putOrders()
		w.converge()

		kills := 0
		for n := 1; ; n += 1 + dice.IntN(scale(120, 4)) {
			w.query(fmt.Sprintf(`update orders set amount = amount + %d where id in (1, (select max(id) from orders))`, n))
			p := w.startCommand("verify", nth(n, since(saying("orderly.edited_days"))), "--rewrite")
			if s := p.next(); s != nil {
				p.kill()
				s.cut()
				p.finish()
				kills++
			} else {
				p.finish().wantExit(exitDone)
				break
			}
			if o := w.sync(); o.code != exitDone {
				o.wantExit(exitAttention)
				w.startCommand("verify", nil, "--rewrite").finish().wantExit(exitDone)
			}
			w.wantCurrent()
		}
		w.converge()
		t.Logf("%d kills", kills)
	})
}
