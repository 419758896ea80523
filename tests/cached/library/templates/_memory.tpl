{{ define "library.memory" }}104Mi{{ end }}
