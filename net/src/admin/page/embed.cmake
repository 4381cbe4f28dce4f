# Makes one self-contained page of FOLDER/index.html and the style sheets and scripts that it names, and writes it to
# OUTPUT as a list of C++ string literals. Each file starts a new literal, since a compiler need not take one of more
# than 65,536 characters.
function(pinwheel_embed_page folder output)
    set(open "R\"page(")
    set(close ")page\",\n")
    file(READ ${folder}/index.html page)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/index.html)

    string(REGEX MATCHALL "<link rel=\"stylesheet\" href=\"[^\"]+\">|<script src=\"[^\"]+\"></script>" tags "${page}")
    foreach(tag IN LISTS tags)
        string(REGEX REPLACE ".*(href|src)=\"([^\"]+)\".*" "\\2" name "${tag}")
        if(name MATCHES "\\.css$")
            set(element style)
        else()
            set(element script)
        endif()
        file(READ ${folder}/${name} text)
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${name})
        string(REPLACE "${tag}" "${close}${open}<${element}>\n${text}</${element}>" page "${page}")
    endforeach()

    file(CONFIGURE OUTPUT ${output} CONTENT "@open@@page@@close@" @ONLY)
endfunction()
