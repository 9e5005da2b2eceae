package config

import (
	"slices"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

func parseNotify(s setting) (receivers []Receiver) {
	if s.isNull() {
		return nil
	}
	for _, item := range s.items() {
		receiver := parseReceiver(item.section())
		if i := slices.IndexFunc(receivers, func(r Receiver) bool { return r.URL == receiver.URL }); i >= 0 {
			item.failf("has the same url as line %d: give one entry all the `events`", receivers[i].At.Line)
		}
		receivers = append(receivers, receiver)
	}
	return receivers
}

// parseReceiver reads an entry of `notify`. The URL is as secret as `secret`, so its messages quote neither.
func parseReceiver(s section) Receiver {
	address, events, secret := s.get("url"), s.get("events"), s.get("secret")
	receiver := Receiver{URL: address.text(), At: s.position()}
	if u, isHTTP := parseHTTPURL(receiver.URL); !isHTTP || u.Hostname() == "" {
		address.failf("must be a URL that starts with https:// or http://")
	}
	receiver.Events = each(events.orDefault().items(), func(event setting) Event { return Event(event.choice()) })
	if len(receiver.Events) == 0 {
		events.failf("needs at least one event")
	}
	if secret.present() {
		var err error
		if receiver.Signer, err = standardwebhooks.NewWebhook(secret.text()); err != nil {
			secret.failf("must be base64, with or without whsec_ in front; `openssl rand -base64 32` makes one")
		}
	}
	return receiver
}
