package config

// Voice holds the models that listen and speak. Each may be empty.
type Voice struct {
	Model string // a realtime model; without one, transcription, chat and speech are chained
	Name  string // its voice
	// SpeechModel reads text out in SpeechVoice, for the chain and for voice notes.
	SpeechModel, SpeechVoice string
}
