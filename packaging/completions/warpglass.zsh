#compdef warpglass

_warpglass() {
  local dashes=${words[(i)--]} offers
  if ((dashes < CURRENT)); then # The rest is the command to profile.
    shift $dashes words
    ((CURRENT -= dashes))
    _normal
    return
  fi
  offers=(${(f)"$(${~words[1]} complete-word "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  offers=(${${${offers//:/\\:}%$'\t'}/$'\t'/:})
  if ((${#offers})); then
    _describe warpglass offers
  else
    compset -P '--[^=]#='
    _files
  fi
}

# The file is either loaded from fpath as the function's body, or sourced.
if [[ $funcstack[1] == _warpglass ]]; then _warpglass; else compdef _warpglass warpglass; fi
