web_token: not-a-real-token-0123456789
api_keys: {gemini: sk-realtimetest-key}
