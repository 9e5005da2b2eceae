package events

import "encoding/json"

// Message is one event, with the id that it has in SQS, if any.
type Message struct {
	ID   string
	Body []byte
}

// Batch returns the messages of the SQS batch that a Lambda receives, or nil for any other payload.
func Batch(payload []byte) (messages []Message) {
	var n notification
	if json.Unmarshal(payload, &n) != nil {
		return nil
	}
	for _, r := range n.Records {
		if r.EventSource == "aws:sqs" {
			messages = append(messages, Message{ID: r.MessageID, Body: []byte(r.Body)})
		}
	}
	return messages
}

// IsScheduled reports whether an event comes from a schedule in EventBridge.
func IsScheduled(payload []byte) bool {
	var event struct {
		Type string `json:"detail-type"`
	}
	return json.Unmarshal(payload, &event) == nil && event.Type == "Scheduled Event"
}
