# Completes warpglass in fish.
function __warpglass_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    if set -l dashes (contains -i -- -- $words) # The rest is the command to profile.
        set -e words[1..$dashes]
        complete -C (string join -- ' ' (string escape -- $words) "$current")
    else if set -l offers (command $words[1] complete-word $words[2..] "$current" 2>/dev/null)
        and set -q offers[1]
        printf '%s\n' $offers
    else
        complete -C "__warpglass_takes_files $current"
    end
end
complete -c warpglass -f -a '(__warpglass_complete)'
