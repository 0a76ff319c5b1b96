; Lists Drydock under "Open with" for ZIP files. Tauri's own file associations would make it
; the program for every ZIP.

!macro NSIS_HOOK_POSTINSTALL
  WriteRegStr SHCTX "Software\Classes\Drydock.zip\shell\open\command" "" '"$INSTDIR\drydock-app.exe" "%1"'
  WriteRegStr SHCTX "Software\Classes\.zip\OpenWithProgids" "Drydock.zip" ""
!macroend

!macro NSIS_HOOK_POSTUNINSTALL
  DeleteRegValue SHCTX "Software\Classes\.zip\OpenWithProgids" "Drydock.zip"
  DeleteRegKey SHCTX "Software\Classes\Drydock.zip"
!macroend
